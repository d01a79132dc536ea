// Tells the model when a file that it has read was changed by somebody else.

import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Entry } from "../../../events/entries.ts";
import type { Message } from "../../../events/messages.ts";
import type { SeenFile } from "../../../events/seen.ts";
import { type Branch, entriesOf } from "../../../projections/branch.ts";
import { seenFiles, seenIn } from "../../../projections/seen-files.ts";
import { statOf } from "../../../tools/files/local.ts";
import { ancestorsOf, displayPath, realPath } from "../../../tools/files/paths.ts";
import { digestOf, MAX_HASHED_BYTES } from "../../../tools/files/seen.ts";
import { Watches } from "../../../tools/survey/watch.ts";
import type { Session } from "../session/session.ts";

const CUSTOM_TYPE = "files-changed";
const MAX_NAMED = 10;

interface Changed extends SeenFile {
  /** As the history names the version. */
  key?: string | null;
}

/** The version that an entry leaves the model knowing of, if it is about this file. */
function tells(entry: Entry, { path, version, key }: Changed): boolean | undefined {
  if (entry.type !== "message") return undefined;
  const { message, changes } = entry;
  const own = changes?.findLast((change) => change.path === path);
  if (own) return own.after === key;
  if (message.role !== "custom" || message.customType !== CUSTOM_TYPE) return undefined;
  const told = (message.details as { files?: SeenFile[] } | undefined)?.files?.find((file) => file.path === path);
  return told && told.version === version;
}

function isNews({ last }: Branch, file: Changed): boolean {
  for (let link = last; link; link = link.previous) {
    const isKnown = tells(link.entry, file);
    if (isKnown !== undefined) return !isKnown;
  }
  return true;
}

function isOfReading(entry: Entry): boolean {
  if (entry.type !== "message") return entry.type !== "files";
  const { message, did, changes } = entry;
  return message.role === "assistant" || Boolean(did?.reads?.length && !did.commands?.length && !changes?.length);
}

class ChangedSinceRead {
  readonly #cwd: string;
  /** The versions that the model saw, the latest last, up to this link of the branch. */
  #seen = new Map<string, string>();
  #link: Branch["last"];
  /** The files that were last seen before the live context began, and when that was. */
  #summarised = new Set<string>();
  #liveFrom = 0;
  /** What each file was like when it was last compared, so that it is read only when that changes. */
  readonly #stamps = new Map<string, string>();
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
    for (const path of this.#seen.keys()) {
      if (this.#quiet.has(path)) continue;
      if (hasOnlyRead && ancestorsOf(dirname(resolve(this.#cwd, path))).every((folder) => this.#watch(folder)))
        this.#quiet.add(path);
      const file = this.#changed(path, this.#seen.get(path) as string);
      if (file && isNews(branch, file)) changed.push(file);
    }
    if (!changed.length) return [];
    const names = changed.slice(-MAX_NAMED).map(({ path, key }) => (key === null ? `${path} (deleted)` : path));
    const more = changed.length > MAX_NAMED ? `, and ${changed.length - MAX_NAMED} more` : "";
    const content = `Changed on disk since you read it, and not by your edits: ${names.join(", ").replace(/\s/g, " ")}${more}.`;
    const details = { files: changed.map(({ path, version }) => ({ path, version })) };
    return [{ role: "custom", customType: CUSTOM_TYPE, content, details, display: true, timestamp: Date.now() }];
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
    if (!link) {
      this.#seen = seenFiles(branch);
      this.#stamps.clear();
      this.#summarised = new Set(branch.seenEarlier?.map(([path]) => path));
      this.#liveFrom = entriesOf(branch).reduce((first, { at }) => Math.min(first, at), Infinity);
    }
    for (const { path, version } of added.toReversed().flatMap(seenIn)) {
      if (this.#seen.get(path) !== version) this.#quiet.delete(path);
      this.#summarised.delete(path);
      this.#seen.delete(path);
      this.#seen.set(path, version);
    }
    return link !== undefined && added.every(isOfReading);
  }

  #changed(name: string, seen: string): Changed | undefined {
    const absolute = resolve(this.#cwd, name);
    try {
      const stats = statSync(absolute, { throwIfNoEntry: false });
      const stamp = `${seen} ${stats?.size} ${stats?.ctimeMs}`;
      if (this.#stamps.get(name) === stamp || stats?.isFile() === false) return undefined;
      this.#stamps.set(name, stamp);
      // What happened to it until then was the model's own work, or has been told.
      if (stats && stats.ctimeMs < this.#liveFrom && this.#summarised.has(name)) return undefined;
      const bytes = stats && stats.size <= MAX_HASHED_BYTES ? readFileSync(absolute) : undefined;
      const version = stats ? digestOf(absolute, bytes) : "";
      if (version === seen.split(" ", 1)[0]) return undefined;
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
