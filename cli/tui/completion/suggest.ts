import { posix } from "node:path";
import type { App } from "../app.ts";
import { allCommands, findCommand } from "../command.ts";
import { fuzzyFilter } from "../widgets/fuzzy.ts";
import type { CompletionItem, Suggestions } from "./provider.ts";

async function commandItems(app: App, typed: string): Promise<CompletionItem[]> {
  const found = fuzzyFilter(await allCommands(app), typed, ({ name }) => name);
  const rank = (name: string): number => (name === typed ? 0 : name.startsWith(typed) ? 1 : 2);
  return found
    .sort((a, b) => rank(a.name) - rank(b.name))
    .map(({ name, description, argumentHint }) => ({
      value: `/${name} `,
      label: argumentHint ? `${name} ${argumentHint}` : name,
      description,
      submits: !argumentHint?.startsWith("<"),
    }));
}

/** A file ends the word. A folder keeps `lead`, the `@` if there was one, so that the search goes on inside it. */
function pathItem(path: string, lead: string): CompletionItem {
  const isFolder = path.endsWith("/");
  const quote = /\s/.test(path) ? '"' : "";
  const folder = posix.dirname(path);
  return {
    value: isFolder ? lead + quote + path : `${quote}${path}${quote} `,
    label: posix.basename(path) + (isFolder ? "/" : ""),
    description: folder === "." ? undefined : folder,
  };
}

/** `before` is the cursor's line up to the cursor. */
export async function suggest(
  app: App,
  before: string,
  { isFirstLine, force, signal }: { isFirstLine: boolean; force: boolean; signal?: AbortSignal },
): Promise<Suggestions | null> {
  const [, name, args] = (isFirstLine && /^\/([^\s/]*)(?: +(.*))?$/.exec(before)) || [];
  if (name !== undefined && args === undefined) {
    const items = await commandItems(app, name);
    if (items.length > 0) return { items, prefix: before };
  } else if (name && args !== undefined) {
    const items = await (await findCommand(app, name))?.completeArguments?.(app, args);
    if (items?.length) return { items, prefix: args };
  }

  const [, prefix, lead = "", quoted, bare] = /(?:^|\s)((@?)(?:"([^"]*)|(\S*)))$/.exec(before.slice(-1000)) ?? [];
  if (prefix === undefined || !(lead || force)) return null;
  const { completePath, findFiles } = await import("./files.ts");
  const [{ cwd }, typed] = [app.session, quoted ?? bare ?? ""];
  const { paths, outdated } = lead ? await findFiles(cwd, typed, signal) : { paths: await completePath(cwd, typed) };
  return { items: paths.map((path) => pathItem(path, lead)), prefix, outdated };
}
