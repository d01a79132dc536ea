import type { Disk } from "../../actors/kernel/journal/disk.ts";

/** What goes wrong at one write to a log. */
export interface DiskFault {
  /** Counts the writes since the last fault. */
  atWrite: number;
  /** How much of that write lands, from 0 to 1. */
  lands: number;
  /** A `kill` ends the process. A `powerCut` also loses what was not synced. A `full` disk fails once. */
  kind: "kill" | "powerCut" | "full";
}

interface StoredFile {
  bytes: Buffer;
  length: number;
  synced: number;
}

function failure(code: string): Error {
  return Object.assign(new Error(code), { code });
}

/** Files in memory that outlive the processes which write them, and that fail on cue. */
export class VirtualDisk {
  writes = 0;
  readonly #files = new Map<string, StoredFile>();
  readonly #faults: DiskFault[];
  #writesAtLastFault = 0;

  constructor(faults: readonly DiskFault[] = []) {
    this.#faults = [...faults];
  }

  read(path: string, part: "all" | "synced" = "all"): Buffer {
    const file = this.#files.get(path);
    return file?.bytes.subarray(0, part === "all" ? file.length : file.synced) ?? Buffer.alloc(0);
  }

  /** Nothing more goes wrong. */
  heal(): void {
    this.#faults.length = 0;
  }

  /** The disk as one process sees it. Once that process has died, every call fails. */
  mount(onDeath: () => void = (): void => {}): Disk & { kill(): void } {
    const open: (StoredFile | undefined)[] = [];
    let isDead = false;
    const die = (fault: Omit<DiskFault, "atWrite">): void => {
      isDead = true;
      this.#loseProcess(fault);
      onDeath();
    };
    const at = (fd: number): StoredFile => open[fd] as StoredFile;
    const existing = (path: string): StoredFile => {
      const file = this.#files.get(path);
      if (!file) throw failure("ENOENT");
      return file;
    };
    const statsOf = (file: StoredFile | undefined): object | undefined =>
      file && { size: file.length, nlink: 1, mtimeMs: 0, ctimeMs: 1, isFile: () => true };
    const calls = {
      kill: () => die({ kind: "kill", lands: 1 }),
      mkdirSync: () => {},
      closeSync: () => {},
      fsyncSync: () => {},
      utimesSync: () => {},
      fchmodSync: () => {},
      realpathSync: (path: string) => existing(path) && path,
      statSync: (path: string) => statsOf(this.#files.get(path)),
      // It keeps no time, so a log may have been written at any.
      fstatSync: (fd: number) => ({ ...statsOf(at(fd)), mtimeMs: Infinity }),
      rmSync: (path: string) => this.#files.delete(path),
      openSync: (path: string, flags: string) => {
        if (flags !== "r" && !this.#files.has(path))
          this.#files.set(path, { bytes: Buffer.alloc(0), length: 0, synced: 0 });
        return open.push(this.#files.get(path)) - 1;
      },
      readSync: (fd: number, into: Buffer, offset: number, length: number, from: number) =>
        at(fd)
          .bytes.subarray(0, at(fd).length)
          .subarray(from, from + length)
          .copy(into, offset),
      readFileSync: (path: string, encoding?: "utf8") =>
        existing(path) && encoding ? this.read(path).toString() : this.read(path),
      writeFileSync: (path: string, data: string | Buffer, { flag }: { flag?: string }) => {
        if (flag === "wx" && this.#files.has(path)) throw failure("EEXIST");
        const bytes = Buffer.from(data);
        this.#files.set(path, { bytes, length: bytes.length, synced: 0 });
      },
      renameSync: (from: string, to: string) => this.#files.set(to, existing(from)).delete(from),
      fdatasyncSync: (fd: number) => Object.assign(at(fd), { synced: at(fd).length }),
      // It ends after all that does not wait for it.
      fdatasync: (fd: number, done: () => void) => {
        const { length } = at(fd);
        process.nextTick(() => {
          if (!isDead) at(fd).synced = Math.min(length, at(fd).length);
          done();
        });
      },
      fsync: (_fd: number, done: () => void) => queueMicrotask(done),
      ftruncateSync: (fd: number, length: number) =>
        Object.assign(at(fd), { length, synced: Math.min(at(fd).synced, length) }),
      writeSync: (fd: number, bytes: Uint8Array, offset: number, length: number) => {
        const fault = this.#nextFault();
        this.#extend(at(fd), bytes.subarray(offset, offset + Math.round(length * (fault?.lands ?? 1))));
        if (!fault) return length;
        if (fault.kind === "full") throw failure("ENOSPC");
        die(fault);
        throw failure("EDEAD");
      },
    };
    const guarded = Object.entries(calls).map(([name, call]) => [
      name,
      (...args: unknown[]): unknown => {
        if (isDead) throw failure("EDEAD");
        return (call as (...args: unknown[]) => unknown)(...args);
      },
    ]);
    return Object.fromEntries(guarded) as Disk & { kill(): void };
  }

  #nextFault(): DiskFault | undefined {
    if (++this.writes - this.#writesAtLastFault !== this.#faults[0]?.atWrite) return undefined;
    this.#writesAtLastFault = this.writes;
    return this.#faults.shift();
  }

  #extend(file: StoredFile, bytes: Uint8Array): void {
    const length = file.length + bytes.length;
    if (length > file.bytes.length) file.bytes = Buffer.concat([file.bytes], 2 * length);
    file.bytes.set(bytes, file.length);
    file.length = length;
  }

  /** Every simulated process has the same id, so the dead one's lock is taken away here. */
  #loseProcess({ kind, lands }: Omit<DiskFault, "atWrite">): void {
    for (const [path, file] of this.#files) {
      if (path.endsWith(".lock")) this.#files.delete(path);
      else if (kind === "powerCut") file.length = file.synced + Math.floor((file.length - file.synced) * lands * 0.9);
    }
  }
}
