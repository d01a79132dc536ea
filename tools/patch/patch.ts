import { accessSync, constants, lstatSync, mkdirSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../../events/common/errors.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { describeChanges } from "../edit/diff.ts";
import { bytesIfPresent, changeLocally, refuseMovedProject } from "../files/change.ts";
import { decodeText, looksBinary } from "../files/encoding.ts";
import { absolutePath, attempt, realPath } from "../files/paths.ts";
import { withFileQueue } from "../files/queue.ts";
import { regularFile } from "../files/regular.ts";
import { type LineRange, type SeenFiles, Sight } from "../files/seen.ts";
import { locateOrSuggest } from "../files/suggest.ts";
import { loadNotebook } from "../notebook/load.ts";
import type { ToolContext } from "../tool.ts";
import { patchedBytes } from "./hunks.ts";
import { type FilePatch, parsePatch, pathsOf } from "./parse.ts";

/** What a patch makes of one file. A missing side stands for no file. */
interface Draft {
  path: string;
  real: string;
  before?: Buffer;
  after?: Buffer;
  movedFrom?: Draft;
  /** Of `after`. Missing if the model has seen none of the file. */
  unseen?: LineRange[];
  sight: Sight;
}

/** Takes the files' queues in one order, so that two patches cannot wait for each other. */
function withQueues<T>([first, ...rest]: string[], work: () => Promise<T>): Promise<T> {
  return first === undefined ? work() : withFileQueue(first, () => withQueues(rest, work));
}

async function updated(path: string, bytes: Buffer, { hunks }: FilePatch): Promise<Buffer> {
  if (hunks.length === 0) return bytes;
  const notebook = await loadNotebook(path, bytes);
  return notebook
    ? notebook.bytesOf(patchedBytes(Buffer.from(notebook.text), hunks).toString())
    : patchedBytes(bytes, hunks);
}

async function plan(cwd: string, patch: FilePatch, draftOf: (path: string) => Promise<Draft>): Promise<void> {
  const { action, path, moveTo, hunks } = patch;
  const draft = await draftOf(path);
  if (action === "Add") {
    const added = Buffer.from(hunks.flatMap(({ lines }) => lines.map(({ text }) => `${text}\n`)).join(""));
    if (draft.after && draft.after === draft.before && !added.equals(draft.after))
      draft.sight.requireKnown(draft.after);
    Object.assign(draft, { after: added, unseen: [] });
    return;
  }
  if (!draft.after)
    throw new Error(`it does not exist. This does: ${await locateOrSuggest(cwd, path, regularFile, {})}`);
  const target = action === "Delete" ? undefined : await draftOf(moveTo ?? path);
  if (target !== draft && lstatSync(absolutePath(cwd, path), { throwIfNoEntry: false })?.isSymbolicLink())
    throw new Error("it is a link. Move or remove it with bash");
  if (target !== draft && target?.after) throw new Error(`${moveTo} exists already`);
  const after = target && (await updated(path, draft.after, patch));
  draft.after = undefined;
  if (target) Object.assign(target, { after, unseen: draft.unseen }, target !== draft && { movedFrom: draft });
}

/** A file that only changes its name is renamed, and so keeps its mode and attributes. */
async function carryOut(drafts: Draft[], context: ToolContext, done: Draft[]): Promise<void> {
  const announce = ({ real: path, before, after }: Draft): Promise<void> =>
    context.beforeChange({ path, before, after });
  for (const draft of drafts.toSorted((a, b) => Number(!a.after) - Number(!b.after))) {
    if (done.includes(draft)) continue;
    const { movedFrom: from, real, before, after } = draft;
    const isRenamed = from?.before && !from.after && !before && after && !done.includes(from);
    await attempt("patch", draft.path, async () => {
      await announce(draft);
      if (!isRenamed) return changeLocally(real, before, after);
      await announce(from);
      mkdirSync(dirname(real), { recursive: true });
      renameSync(from.real, real);
      done.push(from);
      if (!from.before?.equals(after)) await changeLocally(real, from.before, after);
    });
    done.push(draft);
  }
}

const summaryOf = (drafts: Draft[]): string =>
  drafts.map(({ path, before, after }) => `${before ? (after ? "Updated" : "Deleted") : "Added"} ${path}.`).join("\n");

async function textOf({ path }: Draft, bytes: Buffer | undefined): Promise<string> {
  return !bytes || looksBinary(bytes) ? "" : ((await loadNotebook(path, bytes))?.text ?? decodeText(bytes));
}

export function applyPatch(cwd: string, input: string, context: ToolContext, seen?: SeenFiles): Promise<ToolResult> {
  const patches = parsePatch(input);
  const reals = new Map(pathsOf(patches).map((path) => [path, realPath(absolutePath(cwd, path))]));
  const drafts = new Map<string, Draft>();
  const draftOf = async (path: string): Promise<Draft> => {
    const real = reals.get(path) as string;
    if (!drafts.has(real)) {
      refuseMovedProject(cwd, absolutePath(cwd, path));
      const [before, sight] = [await bytesIfPresent(real), new Sight(seen, real, context)];
      if (before) accessSync(real, constants.W_OK);
      drafts.set(real, { path, real, before, after: before, sight, unseen: before && sight.unseen(before) });
    }
    return drafts.get(real) as Draft;
  };
  return withQueues([...new Set(reals.values())].sort(), async () => {
    const failures: string[] = [];
    for (const patch of patches)
      await attempt("patch", patch.path, () => plan(cwd, patch, draftOf)).catch((error) =>
        failures.push(messageOf(error)),
      );
    if (failures.length > 0) throw new Error(`No file was changed.\n${failures.join("\n\n")}`);
    const changed = [...drafts.values()].filter(({ before, after }) =>
      before && after ? !before.equals(after) : before !== after,
    );
    if (changed.length === 0) throw new Error("The patch leaves every file as it is.");
    context.signal.throwIfAborted();
    const done: Draft[] = [];
    await carryOut(changed, context, done).catch((error) => {
      throw new Error(
        `${messageOf(error)}\n${done.length > 0 ? `Only this was done:\n${summaryOf(done)}` : "No file was changed."}`,
      );
    });
    const texts = await Promise.all(
      changed.map(async (draft) => ({
        path: draft.path,
        before: await textOf(draft, draft.before),
        after: await textOf(draft, draft.after),
      })),
    );
    const known = changed.flatMap(({ sight, after, unseen }) =>
      after && unseen ? [sight.written(after, unseen)] : [],
    );
    return textResult(summaryOf(changed), { ...describeChanges(texts), seen: known });
  });
}
