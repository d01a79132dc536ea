// Tells the model when a file that it has read was changed by somebody else.

import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Entry } from "../../../events/entries.ts";
import type { Message } from "../../../events/messages.ts";
import { FILES_CHANGED, type SeenFile } from "../../../events/seen.ts";
import type { Branch } from "../../../projections/branch.ts";
import { lastHeard, seenFiles, seenIn } from "../../../projections/seen-files.ts";
import { statOf } from "../../../tools/files/local.ts";
import { ancestorsOf, displayPath, realPath } from "../../../tools/files/paths.ts";
import { digestOf, MAX_HASHED_BYTES } from "../../../tools/files/seen.ts";
import { shortStamp } from "../../../tools/survey/stamp.ts";
import { Watches } from "../../../tools/survey/watch.ts";
import type { Session } from "../session/session.ts";

const MAX_NAMED = 10;

interface Changed extends SeenFile {
  /** As the history names the version. */
  key?: string | null;
}

const digestIn = (version: string): string | undefined => version.split(" ", 1)[0];

function isNews(branch: Branch, { path, version, key }: Changed): boolean {
  const heard = lastHeard(branch, path);
  return !heard || ("key" in heard ? heard.key !== key : digestIn(heard.version) !== version);
}

function isOfReading(entry: Entry): boolean {
  if (entry.type !== "message") return entry.type !== "files";
  const { message, did, changes } = entry;
  return message.role === "assistant" || Boolean(did?.reads?.length && !did.commands?.length && !changes?.length);
}

class ChangedSinceRead {
  readonly #cwd: string;
  /** The files as the model saw them, the latest last, up to this link of the branch. */
  #seen = new Map<string, SeenFile>();
  #link: Branch["last"];
  /** What each file was like when it was last compared with that, so that it is read only when that changes. */
  #stamps = new WeakMap<SeenFile, string | undefined>();
  /** The files in whose folders nothing has happened since they were compared, and those folders. */
  readonly #quiet = new Set<string>();
  readonly #watchedFolders = new Set<string>();
  readonly #watches = new Watches();

  constructor(cwd: string) {
    this.#cwd = cwd;
  }

  notes(branch: Branch): Message[] {
    const hasOnlyRead = this.#follow(branch);
    // Between reads, watches stand in for looking at every file. They miss a write through a link from elsewhere.
    if (!hasOnlyRead) this.stopWatching();
    if (this.#quiet.size === this.#seen.size) return [];
    const changed: Changed[] = [];
    for (const [path, seen] of this.#seen) {
      if (this.#quiet.has(path)) continue;
      if (hasOnlyRead && ancestorsOf(dirname(resolve(this.#cwd, path))).every((folder) => this.#watch(folder)))
        this.#quiet.add(path);
      const file = this.#changed(seen);
      if (!file || !isNews(branch, file)) continue;
      changed.push(file);
      // It counts as told only once the note is on the branch.
      this.#stamps.delete(seen);
      this.#quiet.delete(path);
    }
    if (!changed.length) return [];
    const names = changed.slice(-MAX_NAMED).map(({ path, key }) => (key === null ? `${path} (deleted)` : path));
    const more = changed.length > MAX_NAMED ? `, and ${changed.length - MAX_NAMED} more` : "";
    const content = `Changed on disk since you read it, and not by your edits: ${names.join(", ").replace(/\s/g, " ")}${more}.`;
    const details = { files: changed.map(({ path, version }) => ({ path, version })) };
    return [{ role: "custom", customType: FILES_CHANGED, content, details, display: true, timestamp: Date.now() }];
  }

  stopWatching(): void {
    this.#watches.close();
    this.#watchedFolders.clear();
    this.#quiet.clear();
  }

  /** Says whether the folder is watched now. */
  #watch(folder: string): boolean {
    const stats = !this.#watchedFolders.has(folder) && statOf(folder);
    if (stats && this.#watches.add(folder, stats.dev, () => this.stopWatching())) this.#watchedFolders.add(folder);
    return this.#watchedFolders.has(folder);
  }

  /** Takes in the entries since the last request, and says whether the model has only read files in them. */
  #follow(branch: Branch): boolean {
    const added: Entry[] = [];
    let link = branch.last;
    for (; link && link !== this.#link; link = link.previous) added.push(link.entry);
    this.#link = branch.last;
    // On another branch, the model may not have been told what those comparisons found.
    if (!link) [this.#seen, this.#stamps] = [seenFiles(branch), new WeakMap()];
    for (const file of added.toReversed().flatMap(seenIn)) {
      if (this.#seen.get(file.path)?.version !== file.version) this.#quiet.delete(file.path);
      this.#seen.delete(file.path);
      this.#seen.set(file.path, file);
    }
    return link !== undefined && added.every(isOfReading);
  }

  #changed(seen: SeenFile): Changed | undefined {
    const absolute = resolve(this.#cwd, seen.path);
    try {
      const now = Date.now();
      const stats = statSync(absolute, { throwIfNoEntry: false });
      const stamp = stats ? shortStamp(stats, now) : "absent";
      if ((stamp && stamp === (this.#stamps.get(seen) ?? seen.stamp)) || stats?.isFile() === false) return undefined;
      this.#stamps.set(seen, stamp);
      const bytes = stats && stats.size <= MAX_HASHED_BYTES ? readFileSync(absolute) : undefined;
      const version = stats ? digestOf(absolute, bytes) : "";
      if (version === digestIn(seen.version)) return undefined;
      return {
        path: displayPath(realPath(this.#cwd), absolute),
        version,
        key: stats ? bytes && hash("sha256", bytes) : null,
      };
    } catch {
      // The model finds out when it next reads the file.
      return undefined;
    }
  }
}

export function tellOfChangedFiles(session: Session): void {
  const watch = new ChangedSinceRead(session.cwd);
  session.addNotes(() => watch.notes(session.state.branch));
  session.onRecord(({ facts }) => facts?.some(({ type }) => type === "trace.settled") && watch.stopWatching());
}
