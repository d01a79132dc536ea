import { existsSync } from "node:fs";
import { absolutePath, type HiddenTest, realPath, spellingsOf } from "../files/paths.ts";
import type { Tool } from "../tool.ts";
import { clipLine } from "../truncate.ts";
import { literalPathPattern } from "./path-pattern.ts";
import { RuleBook, type Ruling } from "./rule-book.ts";
import type { Rules } from "./rules.ts";
import type { Subject } from "./subject.ts";
import { literalPattern } from "./wildcards.ts";

export interface Call {
  tool: Pick<Tool, "name" | "access">;
  args: Record<string, unknown>;
  cwd: string;
  /** The user's rules first. Later layers can only tighten them. */
  rules: readonly Rules[];
  askBeforeChanges?: boolean;
}

export interface Judgement {
  verdict: Ruling["verdict"];
  reason: string;
  /** Only with `ask`. */
  preview?: string;
  /** What an answer of "always" adds to the user's `allow` rules. */
  rules: string[];
}

const READERS = ["read", "grep", "find", "ls"];
const MAX_QUOTED_LENGTH = 200;

async function subjectsOf({ tool: { name, access }, args, cwd }: Call): Promise<Subject[]> {
  if (name === "bash" && typeof args.command === "string") {
    // Reading or stopping a job runs nothing new.
    if (args.job && (args.command === "output" || args.command === "stop")) return [];
    return (await import("./shell.ts")).subjectsOfShell(args.command, cwd);
  }
  const text = args.path ?? ".";
  if (typeof text !== "string" || ![...READERS, "edit", "write"].includes(name))
    return [{ kind: "tool", name, needsConsent: access !== "read" }];
  const written = absolutePath(cwd, text);
  // Which spelling the tool takes depends on what exists when it runs.
  const others =
    name === "write" || existsSync(written) ? [] : spellingsOf(cwd, text).filter((path) => existsSync(path));
  const reading: Subject = { kind: "read", text, paths: [written, ...others], needsConsent: false };
  if (READERS.includes(name)) return [reading];
  // An edit tells what is in a file, and a write would replace what the model may not see.
  return [
    { ...reading, kind: "edit", needsConsent: true },
    { ...reading, isGuess: true },
  ];
}

function explain(subject: Subject, { verdict, rule, isUncertain }: Ruling): string {
  const verb = { tool: "Calling", bash: "Running", read: "Reading", edit: "Changing" }[subject.kind];
  const action = `${verb} \`${clipLine(subject.kind === "tool" ? subject.name : subject.text, MAX_QUOTED_LENGTH)}\``;
  if (!rule) return `${action} needs approval.`;
  if (isUncertain)
    return `${action} needs approval: it cannot be checked against the rule ${rule.text} before it runs.`;
  return `${action} ${verdict === "deny" ? "is denied" : "needs approval"} by the rule ${rule.text}.`;
}

function rulesThatAllow(subject: Subject, { args, cwd }: Call): string[] {
  if (subject.kind === "tool") return [subject.name];
  if (subject.kind === "bash") return [`bash(${literalPattern(subject.text.trim())})`];
  const [path, ...others] = subject.paths ?? [];
  if (typeof args.command === "string" && (!path || others.length > 0))
    return [`bash(${literalPattern(args.command.trim())})`];
  return path ? [`${subject.kind}(${literalPathPattern(cwd, realPath(others.at(-1) ?? path))})`] : [];
}

export async function judgeCall(call: Call): Promise<Judgement> {
  const { tool, args, cwd, askBeforeChanges = false } = call;
  const policy = new RuleBook(call.rules, cwd, tool.name);
  const judged = (await subjectsOf(call)).map((subject) => ({
    subject,
    ruling: policy.rule(subject, askBeforeChanges),
  }));
  const denied = judged.find(({ ruling }) => ruling.verdict === "deny");
  if (denied) return { verdict: "deny", reason: explain(denied.subject, denied.ruling), rules: [] };

  const asked = judged.filter(({ ruling }) => ruling.verdict === "ask");
  if (asked.length === 0 || (tool.name === "bash" && policy.allowsVerbatim(String(args.command))))
    return { verdict: "allow", reason: "No rule stands against it.", rules: [] };
  const reasons = new Set(asked.map(({ subject, ruling }) => explain(subject, ruling)));
  return {
    verdict: "ask",
    reason: [...reasons].slice(0, 3).join(" "),
    preview: await (await import("./preview.ts")).previewOf(tool.name, args, cwd),
    rules: [...new Set(asked.flatMap(({ subject }) => rulesThatAllow(subject, call)))],
  };
}

/** What `grep` and `find` leave out: whatever `read` would not show without asking, unless it was just asked about. */
export function hiddenPathsOf(rules: readonly Rules[], cwd: string): HiddenTest {
  const policy = new RuleBook(rules, cwd, "read");
  return (root) => {
    const realRoot = realPath(root);
    // A search follows no links below its root.
    const realOf = (path: string): string => realRoot + path.slice(root.length);
    const rulingOn = (path: string): Ruling =>
      policy.rule({ kind: "read", text: path, paths: [path], needsConsent: false }, false, realOf);
    const approved = rulingOn(root).rule;
    return (path) => {
      const { verdict, rule } = rulingOn(path);
      return verdict === "deny" || (verdict === "ask" && rule !== approved);
    };
  };
}
