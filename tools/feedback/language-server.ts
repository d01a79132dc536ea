import { setTimeout as sleep } from "node:timers/promises";
import { FileChangeType } from "vscode-languageserver-protocol/node";
import { oneAtATime } from "../../events/common/one-at-a-time.ts";
import { Connection } from "./connection.ts";
import { Documents } from "./documents.ts";
import { type Checked, introduced, type TextChange } from "./problems.ts";
import type { ServerSpec } from "./servers.ts";
import { textOnDisk } from "./texts.ts";

/** The files that were changed last stay open, so that a change which breaks one of them is noticed. */
const MAX_OTHERS = 8;
const CHECK_LIMIT_MS = 120_000;
/** A package that is not found, in the words of TypeScript, Pyright and Go. */
const MISSING_PACKAGE = /cannot find module '[^.]|import "[^.].*could not be resolved|could not import/i;

interface Running {
  connection: Connection;
  documents: Documents;
  ready: Promise<void>;
}

/** The new errors of each file that was looked at, with the text that they are in. */
export type Findings = Map<string, Checked>;

/** Compares a server's errors before and after a change. It starts with the first check, and does one at a time. */
export class LanguageServer {
  readonly #spec: ServerSpec;
  readonly #root: string;
  readonly #closed = new AbortController();
  /** What the server has not been told of yet. */
  readonly #changedOnDisk = new Map<string, FileChangeType>();
  readonly #confirmedMissing = new Set<string>();
  #running?: Running;
  readonly #inTurn = oneAtATime();

  constructor(spec: ServerSpec, root: string) {
    this.#spec = spec;
    this.#root = root;
  }

  noteChange(path: string, existed: boolean, exists: boolean): void {
    const isNew = !existed || this.#changedOnDisk.get(path) === FileChangeType.Created;
    const type = isNew ? FileChangeType.Created : FileChangeType.Changed;
    this.#changedOnDisk.set(path, exists ? type : FileChangeType.Deleted);
  }

  check(changes: TextChange[]): Promise<Findings> {
    return this.#inTurn(() => this.#checkTwiceIfStale(changes));
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#stop();
  }

  async #stop(): Promise<void> {
    const connection = this.#running?.connection;
    this.#running = undefined;
    await connection?.close();
  }

  /** Nobody watches the folders of packages, so only a new server knows what was installed after this one began. */
  async #checkTwiceIfStale(changes: TextChange[]): Promise<Findings> {
    const isFresh = !this.#running;
    const findings = await this.#checkInTime(changes);
    const doubtful = [...findings.values()]
      .flatMap(({ problems }) => problems.map(({ message }) => message))
      .filter((message) => MISSING_PACKAGE.test(message) && !this.#confirmedMissing.has(message));
    for (const message of doubtful) this.#confirmedMissing.add(message);
    if (isFresh || doubtful.length === 0) return findings;
    await this.#stop();
    return new Map([...findings, ...(await this.#checkInTime(changes))]);
  }

  async #checkInTime(changes: TextChange[]): Promise<Findings> {
    this.#closed.signal.throwIfAborted();
    this.#running ??= this.#start();
    const over = new AbortController();
    const late = sleep(CHECK_LIMIT_MS, undefined, { signal: over.signal, ref: false }).then(() => {
      throw new Error(`it gave no answer in ${CHECK_LIMIT_MS / 1000} seconds`);
    });
    try {
      return await Promise.race([
        this.#running.connection.lost,
        late,
        this.#compare(this.#running, changes, over.signal),
      ]);
    } catch (error) {
      await this.#stop();
      throw error;
    } finally {
      over.abort();
    }
  }

  #start(): Running {
    const connection = new Connection(this.#spec, this.#root);
    return { connection, documents: new Documents(connection), ready: connection.initialize() };
  }

  async #compare({ documents, ready }: Running, changes: TextChange[], signal: AbortSignal): Promise<Findings> {
    await ready;
    const isChanged = (path: string): boolean => changes.some((change) => change.path === path);
    const rest = documents.paths.filter((path) => !isChanged(path));
    const others = (documents.canBeAsked ? rest.slice(-MAX_OTHERS) : []).map((path): TextChange => {
      const text = textOnDisk(path);
      return { path, before: text, after: text };
    });
    const elsewhere = [...this.#changedOnDisk].filter(([path]) => !isChanged(path));
    // What such a server last published may be out of date, and only opening the file anew makes it speak.
    const mustReopen = !documents.canBeAsked && rest.length + elsewhere.length > 0;
    for (const path of mustReopen ? documents.paths : rest.slice(0, -MAX_OTHERS)) await documents.show(path, undefined);

    const look = async (side: "before" | "after", onDisk: [string, FileChangeType][]): Promise<Findings> => {
      const files = [...changes, ...others];
      const found: Findings = new Map();
      for (const [path] of onDisk) this.#changedOnDisk.delete(path);
      if (onDisk.length) await documents.changedOnDisk(onDisk);
      for (const file of files) await documents.show(file.path, file[side]);
      for (const { path, [side]: text } of files)
        if (text !== undefined) found.set(path, { text, problems: await documents.errors(path, signal) });
      return found;
    };
    const before = await look("before", elsewhere);
    const after = await look(
      "after",
      [...this.#changedOnDisk].filter(([path]) => isChanged(path)),
    );
    return new Map([...after].map(([path, now]) => [path, { ...now, problems: introduced(before.get(path), now) }]));
  }
}
