import type { App } from "./app.ts";
import type { CompletionItem } from "./completion/provider.ts";

/** A file in `commands/` exports a list of these as `commands`. All such files load with the first `/`. */
export interface SlashCommand {
  name: string;
  description: string;
  /** `<path>` if the argument is needed, `[path]` if not. */
  argumentHint?: string;
  /** An extension's command or a template of the same name takes its place. */
  givesWay?: boolean;
  /** What is submitted next does not wait for it to end. */
  isLong?: boolean;
  /** What it throws is shown as an error. A template or a skill has none: the session expands it. */
  run?(app: App, args: string): unknown;
  completeArguments?(app: App, prefix: string): Promise<CompletionItem[] | undefined>;
}

/** The commands that the menu opens with. The rest follow by name. */
const FIRST = ["model", "thinking", "new", "resume", "tree", "undo", "compact", "settings"];

const files = import.meta.glob<{ commands: SlashCommand[] }>("./commands/*.ts");

async function builtIns(): Promise<SlashCommand[]> {
  const commands = (await Promise.all(Object.values(files).map((load) => load()))).flatMap((file) => file.commands);
  const rank = ({ name }: SlashCommand): number => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
  return commands.sort((a, b) => rank(a) - rank(b) || (a.name < b.name ? -1 : 1));
}

function contributed({ agent, session }: App): SlashCommand[] {
  const { templates, skills } = agent.resources;
  const fromPlugins = [...session.inputs.commands.values()].map(
    ({ name, description = "", completeArguments }): SlashCommand => ({
      name,
      description,
      isLong: true,
      run: (_, args): unknown => session.prompt(`/${name} ${args}`.trimEnd()),
      completeArguments: async (_, prefix): Promise<CompletionItem[] | undefined> => completeArguments?.(prefix),
    }),
  );
  const offeredSkills = agent.settings.current.enableSkillCommands === false ? [] : skills;
  return [
    ...fromPlugins,
    ...templates,
    ...offeredSkills.map(({ name, description }) => ({ name: `skill:${name}`, description })),
  ];
}

/** Every command of the current session: the built-in ones, then those of extensions, templates and skills. */
export async function allCommands(app: App): Promise<SlashCommand[]> {
  const byName = new Map<string, SlashCommand>();
  for (const command of [...(await builtIns()), ...contributed(app)])
    if (!byName.has(command.name) || byName.get(command.name)?.givesWay) byName.set(command.name, command);
  return [...byName.values()];
}

export async function findCommand(app: App, name: string): Promise<SlashCommand | undefined> {
  return (await allCommands(app)).find((command) => command.name === name);
}

/** Runs a built-in command, whatever has taken its name. */
export function runCommand(app: App, name: string, args: string = ""): Promise<void> {
  return app.stage.attempt(async () => (await builtIns()).find((command) => command.name === name)?.run?.(app, args));
}
