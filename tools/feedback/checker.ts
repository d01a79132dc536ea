import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../events/common/errors.ts";
import { decodeText } from "../files/encoding.ts";
import { displayPath, isInside, realPath } from "../files/paths.ts";
import type { FileChange } from "../tool.ts";
import type { Findings, LanguageServer } from "./language-server.ts";
import { listed, type Problem, type TextChange } from "./problems.ts";
import { type ServerSettings, type ServerSpec, serversFor } from "./servers.ts";
import { syntaxProblems } from "./syntax.ts";
import { MAX_CHECKED_BYTES, textOnDisk } from "./texts.ts";

const HOLD_MS = 2000;
/** A server that has failed this often is left alone. */
const MAX_FAILURES = 2;

export interface CheckerHost {
  cwd: string;
  settings(): ServerSettings | undefined;
  /** Asked before each use of a server. */
  mayUse(server: ServerSpec): boolean;
  warn(message: string): void;
}

interface Served {
  server: Promise<LanguageServer>;
  failures: number;
  /** Checks that their calls have stopped waiting for. */
  overdue: number;
}

function textsOf({ path, before, after }: FileChange): TextChange[] {
  if (Math.max(before?.length ?? 0, after?.length ?? 0) > MAX_CHECKED_BYTES) return [];
  return [{ path, before: before && decodeText(before), after: after && decodeText(after) }];
}

/** Finds the errors that changes to files have introduced. */
export class Checker {
  readonly #host: CheckerHost;
  readonly #root: string;
  readonly #served = new Map<string, Served>();
  /** The changes whose errors the model has not been told of. A later change to the file takes one over. */
  readonly #untold = new Map<string, TextChange>();
  readonly #late: Findings = new Map();
  #isClosed = false;

  constructor(host: CheckerHost) {
    this.#host = host;
    this.#root = realPath(host.cwd);
  }

  /** What a call's result should add, if anything. What a server finds too late is kept for `takeLate`. */
  async check(files: FileChange[], signal: AbortSignal): Promise<string | undefined> {
    const found = new Map<string, Problem[]>();
    const byServer = new Map<string, { spec: ServerSpec; changes: TextChange[] }>();
    for (const file of files) {
      this.noteChange(file.path, file.before !== undefined, file.after !== undefined);
      if (/\.(jsonc?|ya?ml)$/i.test(file.path))
        for (const change of textsOf(file)) found.set(file.path, await syntaxProblems(change));
      const spec = this.#serverFor(file.path);
      if (spec)
        byServer.set(spec.name, { spec, changes: [...(byServer.get(spec.name)?.changes ?? []), ...textsOf(file)] });
    }
    const asked = [...byServer.values()].map(({ spec, changes }) => this.#ask(spec, changes, signal));
    for (const findings of await Promise.all(asked))
      for (const [path, { problems }] of findings) if (problems.length) found.set(path, problems);
    return this.#report("This introduced errors:", found);
  }

  get isBehind(): boolean {
    return [...this.#served.values()].some(({ overdue }) => overdue > 0);
  }

  /** Servers do not watch the disk. */
  noteChange(path: string, existed: boolean, exists: boolean): void {
    for (const { server } of this.#served.values()) void server.then((one) => one.noteChange(path, existed, exists));
  }

  /** The errors that came after their call had returned, in files that are still as they were then. */
  takeLate(): string | undefined {
    const current = [...this.#late].filter(
      ([path, { text, problems }]) => problems.length && textOnDisk(path) === text,
    );
    for (const path of this.#late.keys()) this.#untold.delete(path);
    this.#late.clear();
    return this.#report(
      "Your earlier edits introduced errors:",
      new Map(current.map(([path, { problems }]) => [path, problems])),
    );
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#served.values()].map(async ({ server }) => (await server).close()));
  }

  #report(heading: string, found: Map<string, Problem[]>): string | undefined {
    const list = listed([...found].map(([path, problems]) => [displayPath(this.#root, path), problems]));
    return list ? `${heading}\n${list}` : undefined;
  }

  #serverFor(path: string): ServerSpec | undefined {
    if (this.#isClosed || !isInside(this.#root, path)) return undefined;
    return serversFor(path, this.#host.cwd, this.#host.settings()).find(
      (spec) => (this.#served.get(spec.name)?.failures ?? 0) < MAX_FAILURES && this.#host.mayUse(spec),
    );
  }

  #start(spec: ServerSpec): Served {
    const server = import("./language-server.ts").then(({ LanguageServer }) => new LanguageServer(spec, this.#root));
    const served = { server, failures: 0, overdue: 0 };
    this.#served.set(spec.name, served);
    return served;
  }

  async #ask(spec: ServerSpec, given: TextChange[], signal: AbortSignal): Promise<Findings> {
    const served = this.#served.get(spec.name) ?? this.#start(spec);
    const changes = given.map((change): TextChange => {
      const whole = { ...change, before: (this.#untold.get(change.path) ?? change).before };
      this.#untold.set(change.path, whole);
      this.#late.delete(change.path);
      return whole;
    });
    const checking = served.server
      .then((server) => server.check(changes))
      .catch((error): Findings => {
        if (++served.failures === MAX_FAILURES && !this.#isClosed)
          this.#host.warn(`The language server ${spec.name} no longer checks edits: ${messageOf(error)}`);
        return new Map();
      });
    // A server that is behind already would hold up every call of a batch in turn.
    const patience = sleep(served.overdue ? 0 : HOLD_MS, undefined, { signal, ref: false }).catch(() => {});
    const findings = await Promise.race([checking, patience]);
    const isLatest = (path: string): boolean => changes.includes(this.#untold.get(path) as TextChange);
    if (findings) {
      for (const { path } of changes) if (isLatest(path)) this.#untold.delete(path);
      return findings;
    }
    served.overdue++;
    void checking.then((late) => {
      served.overdue--;
      for (const [path, checked] of late)
        if (isLatest(path) || (checked.problems.length && !this.#untold.has(path))) this.#late.set(path, checked);
    });
    return new Map();
  }
}
