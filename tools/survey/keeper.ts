import { hash } from "node:crypto";
import { messageOf } from "../../events/common/errors.ts";
import { UNKEPT } from "../../events/entries.ts";
import { formatSize } from "../truncate.ts";
import { LIMITS } from "./limits.ts";
import type { Versions } from "./origin.ts";
import type { Blob } from "./repository.ts";
import { bytesAt, type Stamp } from "./stamp.ts";

const HASH = /[\da-f]{64}$/;

export const isSameContent = (a: string, b: string): boolean => a.replace(UNKEPT, "") === b.replace(UNKEPT, "");

/** Copies versions into the store during one look, within its limits. It gives every version a key, kept or not. */
export class Keeper {
  /** The paths that were not kept, by the reason. */
  readonly gaps = new Map<string, Set<string>>();
  readonly #versions: Versions;
  readonly #left: typeof LIMITS.firstLook;

  constructor(versions: Versions, budget: typeof LIMITS.firstLook) {
    this.#versions = versions;
    this.#left = { ...budget };
  }

  /** `knownKey` is given back, and nothing copied, if the file still holds that version. */
  file(root: string, path: string, stamp: Stamp, isIgnored: boolean, knownKey: string | undefined): string {
    const unread = `${UNKEPT}${stamp.size}-${stamp.mtimeMs}`;
    if (knownKey === unread) return unread;
    const refusal = this.#refusal(stamp.size, isIgnored);
    // A version that is known already needs no room, so it is worth a look past the limits.
    const mayBeKnown = HASH.test(knownKey ?? "") && stamp.size <= LIMITS.fileBytes;
    const bytes = !refusal || mayBeKnown ? bytesAt(root + path, stamp.mode) : undefined;
    if (bytes && knownKey && isSameContent(knownKey, hash("sha256", bytes))) return knownKey;
    if (bytes && !refusal) return this.#put(path, bytes, isIgnored);
    // Nobody expects a large ignored file to be kept.
    return isIgnored ? unread : this.#gap(path, refusal ?? "not readable", unread);
  }

  async blob(path: string, { repository, id, size }: Blob): Promise<string> {
    const refusal = this.#refusal(size, false);
    const bytes = refusal ? undefined : await repository.objects.read(id);
    return bytes ? this.#put(path, bytes, false) : this.#gap(path, refusal ?? "no longer in git", `${UNKEPT}git-${id}`);
  }

  #refusal(size: number, isIgnored: boolean): string | undefined {
    const most = isIgnored ? LIMITS.ignoredFileBytes : LIMITS.fileBytes;
    if (size > most) return `larger than ${formatSize(most)}`;
    const { bytes, versions, ignoredVersions } = this.#left;
    const fits = size <= bytes && (isIgnored ? ignoredVersions : versions) > 0;
    return fits ? undefined : "more than is copied in one step";
  }

  #put(path: string, bytes: Buffer, isIgnored: boolean): string {
    this.#left.bytes -= bytes.length;
    this.#left[isIgnored ? "ignoredVersions" : "versions"]--;
    try {
      return this.#versions.put(bytes);
    } catch (error) {
      return this.#gap(path, `not stored (${messageOf(error).split(",", 1)[0]})`, UNKEPT + hash("sha256", bytes));
    }
  }

  #gap(path: string, reason: string, key: string): string {
    this.gaps.set(reason, (this.gaps.get(reason) ?? new Set<string>()).add(path));
    return key;
  }
}
