// Linux queues a notice before the change that causes it returns. So once the queue is drained, a watched folder
// without a notice has not changed. No other system promises that, and there every folder is listed at every look.
import { type FSWatcher, readFileSync, statfsSync, watch } from "node:fs";
import { setImmediate as nextRound } from "node:timers/promises";

/** ext, XFS, Btrfs, tmpfs, overlay, ZFS, F2FS and bcachefs. On a shared disk, others' changes bring no notice. */
const LOCAL_DISKS = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e];

const systemLimit = (name: string): number => Number(readFileSync(`/proc/sys/fs/inotify/${name}`, "utf8"));

export class Watches {
  readonly #open = new Set<FSWatcher>();
  readonly #isLocal = new Map<number, boolean>();
  #room?: { watches: number; notices: number };
  #notices = 0;

  /** Undefined where notices cannot be had or relied on. A notice without a name is about the whole folder. */
  add(folder: string, device: number, onNotice: (name: string | null) => void): FSWatcher | undefined {
    if (process.platform !== "linux") return undefined;
    try {
      // The user's editor needs watches too, and others in this process share the queue.
      this.#room ??= { watches: systemLimit("max_user_watches") / 2, notices: systemLimit("max_queued_events") / 4 };
      if (!this.#isLocal.has(device)) this.#isLocal.set(device, LOCAL_DISKS.includes(statfsSync(folder).type));
      if (!this.#isLocal.get(device) || this.#open.size >= this.#room.watches) return undefined;
      const watcher = watch(folder, { persistent: false }, (_, name) => {
        this.#notices++;
        onNotice(name);
      });
      this.#open.add(watcher.on("error", () => onNotice(null)));
      return watcher;
    } catch {
      return undefined;
    }
  }

  remove(watcher: FSWatcher | undefined): void {
    if (watcher && this.#open.delete(watcher)) watcher.close();
  }

  /** Delivers every notice of a change made so far. False if some may be lost: Node does not tell of a full queue. */
  async drain(): Promise<boolean> {
    if (!this.#room) return true;
    // Whichever phase the event loop is in, it polls between two of these.
    await nextRound();
    await nextRound();
    const isWhole = this.#notices < this.#room.notices;
    this.#notices = 0;
    return isWhole;
  }

  close(): void {
    for (const watcher of this.#open) this.remove(watcher);
  }
}
