export interface Flag {
  /** Without dashes. */
  short?: string;
  /** The name of its value in the help text. A flag without one is a switch, and one in brackets is optional. */
  value?: string;
  about: string;
}

/** Every flag of a conversation, under the headings of the help text. */
export const FLAG_GROUPS = {
  Output: {
    print: { short: "p", about: "Run the prompts, print the last reply and exit" },
    json: { about: "Like -p, but print one object: outcome, text, cost, files, refused calls" },
    schema: { value: "<file>", about: "Like -p, but print a value that fits this JSON Schema" },
    mode: { value: "<mode>", about: "text, json (one event a line), rpc or acp" },
  },
  Model: {
    model: { value: "<pattern>", about: "An id, part of one, or provider/id; :level sets the thinking" },
    provider: { value: "<id>", about: "Look for --model at this provider only" },
    thinking: { value: "<level>", about: "off, minimal, low, medium, high, xhigh or max" },
    "api-key": { value: "<key>", about: "The key for --model, for this run" },
    models: { value: "<patterns>", about: "The models to start with and cycle through, with commas" },
    "list-models": { value: "[search]", about: "List the models that have credentials" },
  },
  Session: {
    continue: { short: "c", about: "Continue this folder's latest session; with -p and no message, finish its run" },
    resume: { short: "r", about: "Pick a session to continue" },
    session: { value: "<path|id>", about: "Continue that session, in its folder" },
    "session-id": { value: "<id>", about: "Continue this folder's session of that id, or create it" },
    fork: { value: "<path|id>", about: "Go on in a copy of that session, which may be Pi's" },
    at: { value: "<record>", about: "With --fork, copy the session as it was after that record" },
    name: { short: "n", value: "<name>", about: "Name the session" },
    worktree: { value: "<name>", about: "Work in a git worktree of its own, on the branch reprise/<name>" },
    "no-session": { about: "Keep no log" },
    "session-dir": { value: "<folder>", about: "Keep and look for sessions there" },
    export: { value: "<log>", about: "The same as: reprise export <log> [file]" },
  },
  Tools: {
    tools: { short: "t", value: "<list>", about: "Only these tools (names or patterns), or +name and -name" },
    "exclude-tools": { short: "xt", value: "<list>", about: "Never these tools" },
    "no-tools": { short: "nt", about: "No tools" },
    "no-builtin-tools": { short: "nbt", about: "Only the tools of extensions" },
    permissions: { value: "<mode>", about: "What runs unasked: open, edits, ask or plan" },
    ask: { about: "Ask before every call that changes something" },
    "without-guard": { value: "<name>", about: "Go on without an extension that guarded the session" },
  },
  "Limits, for each prompt": {
    "max-turns": { value: "<count>", about: "Stop after that many model calls" },
    "max-cost": { value: "<dollars>", about: "Stop once that much is spent" },
    "max-time": { value: "<time>", about: "Stop after that long: 90, 90s, 15m or 2h" },
  },
  Resources: {
    "system-prompt": { value: "<text|file>", about: "Replace the system prompt" },
    "append-system-prompt": { value: "<text|file>", about: "Add to the system prompt; may repeat" },
    extension: { short: "e", value: "<path|name>", about: "Load an extension; may repeat" },
    skill: { value: "<path>", about: "Load a skill; may repeat" },
    "prompt-template": { value: "<path>", about: "Load a template; may repeat" },
    theme: { value: "<path>", about: "Load a theme; may repeat" },
    "use-theme": { value: "<name>", about: "The theme for this run" },
    "no-extensions": { short: "ne", about: "Only the extensions named with -e" },
    "no-skills": { short: "ns", about: "Only the skills named with --skill" },
    "no-prompt-templates": { short: "np", about: "Only the templates named with --prompt-template" },
    "no-themes": { about: "Only the built-in themes and those named with --theme" },
    "no-context-files": { short: "nc", about: "Read no AGENTS.md or CLAUDE.md" },
    "no-mcp": { about: "Start no MCP server" },
    approve: { short: "a", about: "Trust this project's settings and code, for this run" },
    "no-approve": { short: "na", about: "Do not trust them" },
  },
  Program: {
    "agent-dir": { value: "<folder>", about: "Settings, keys and sessions; else $REPRISE_AGENT_DIR, else ~/.reprise" },
    offline: { about: "Fetch no missing package, and no list of models" },
    verbose: { about: "List what was loaded; with -p, show progress on standard error" },
    "tui-mode": { value: "<mode>", about: "Accepted for Pi's sake: the terminal UI is always full-screen" },
    help: { short: "h", about: "Show this" },
    version: { short: "v", about: "Show the version" },
  },
} as const satisfies Record<string, Record<string, Flag>>;

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
export type FlagName = KeysOf<(typeof FLAG_GROUPS)[keyof typeof FLAG_GROUPS]>;

export const FLAGS: ReadonlyMap<string, Flag> = new Map(
  Object.values(FLAG_GROUPS).flatMap((group) => Object.entries(group)),
);
