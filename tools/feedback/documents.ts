import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  type Diagnostic,
  DiagnosticSeverity,
  DidChangeTextDocumentNotification,
  DidChangeWatchedFilesNotification,
  DidCloseTextDocumentNotification,
  DidOpenTextDocumentNotification,
  DocumentDiagnosticRequest,
  ExecuteCommandRequest,
  type FileChangeType,
  PublishDiagnosticsNotification,
  type PublishDiagnosticsParams,
} from "vscode-languageserver-protocol/node";
import type { Connection } from "./connection.ts";
import type { Problem } from "./problems.ts";
import { languageOf } from "./servers.ts";

const TSSERVER_REQUEST = "typescript.tsserverRequest";
const LOOK_EVERY_MS = 20;
/** A server may publish in several steps, the quick checks first. */
const QUIET_MS = 150;
/** A server that names no versions may also say nothing when nothing has changed. */
const SILENCE_MS = 5000;

interface Open {
  text: string;
  version: number;
  /** The latest errors that the server published by itself. */
  published?: { problems: Problem[]; version: number; at: number };
}

interface TsserverDiagnostic {
  start: { line: number; offset: number };
  text: string;
  category: string;
}

const uriOf = (path: string): string => pathToFileURL(path).href;

function errorsIn(diagnostics: Diagnostic[]): Problem[] {
  return diagnostics
    .filter(({ severity = DiagnosticSeverity.Error }) => severity === DiagnosticSeverity.Error)
    .map(({ range: { start }, message }) => ({
      line: start.line + 1,
      column: start.character + 1,
      message: typeof message === "string" ? message : message.value,
    }));
}

/** The files that are open in one server, and its errors for them, whichever way it gives those. */
export class Documents {
  readonly #connection: Connection;
  /** The one that changed last comes last. */
  readonly #open = new Map<string, Open>();
  #lastVersion = 0;
  #namesVersions = false;

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.rpc.onNotification(PublishDiagnosticsNotification.type, (news) => this.#take(news));
  }

  get paths(): string[] {
    return [...this.#open.keys()];
  }

  /** Whether it answers questions, and so can say when a file that did not change has been checked. */
  get canBeAsked(): boolean {
    return Boolean(this.#connection.capabilities.diagnosticProvider) || this.#speaksTsserver;
  }

  /** Has the server take this text for the file. With none, it goes by the disk again. */
  async show(path: string, text: string | undefined): Promise<void> {
    const { rpc } = this.#connection;
    const [uri, open] = [uriOf(path), this.#open.get(path)];
    if (open?.text === text) return;
    this.#open.delete(path);
    if (text === undefined)
      return rpc.sendNotification(DidCloseTextDocumentNotification.type, { textDocument: { uri } });
    const version = ++this.#lastVersion;
    this.#open.set(path, { ...open, text, version });
    await (open
      ? rpc.sendNotification(DidChangeTextDocumentNotification.type, {
          textDocument: { uri, version },
          contentChanges: [{ text }],
        })
      : rpc.sendNotification(DidOpenTextDocumentNotification.type, {
          textDocument: { uri, version, text, languageId: languageOf(path) },
        }));
  }

  changedOnDisk(changes: Iterable<[path: string, FileChangeType]>): Promise<void> {
    return this.#connection.rpc.sendNotification(DidChangeWatchedFilesNotification.type, {
      changes: [...changes].map(([path, type]) => ({ uri: uriOf(path), type })),
    });
  }

  /** The errors of an open file, in the text that was last shown. */
  async errors(path: string, signal: AbortSignal): Promise<Problem[]> {
    const open = this.#open.get(path) as Open;
    const askedAt = performance.now();
    // A server may say only after its start that it can be asked.
    while (!this.canBeAsked) {
      const { published } = open;
      const isCurrent = published?.version === open.version;
      if (published && isCurrent && performance.now() - published.at >= QUIET_MS) return published.problems;
      if (published && !this.#namesVersions && performance.now() - askedAt >= SILENCE_MS) return published.problems;
      await sleep(LOOK_EVERY_MS, undefined, { signal });
    }
    if (this.#speaksTsserver) return this.#askTsserver(path);
    const textDocument = { uri: uriOf(path) };
    const report = await this.#connection.rpc.sendRequest(DocumentDiagnosticRequest.type, { textDocument });
    return report.kind === "full" ? errorsIn(report.items) : [];
  }

  /** typescript-language-server publishes in steps that are seconds apart, and never says which is the last. */
  get #speaksTsserver(): boolean {
    return this.#connection.capabilities.executeCommandProvider?.commands.includes(TSSERVER_REQUEST) ?? false;
  }

  async #askTsserver(path: string): Promise<Problem[]> {
    const ask = async (check: string): Promise<TsserverDiagnostic[]> => {
      const request = { command: TSSERVER_REQUEST, arguments: [check, { file: uriOf(path) }] };
      return (await this.#connection.rpc.sendRequest(ExecuteCommandRequest.type, request)).body ?? [];
    };
    return [...(await ask("syntacticDiagnosticsSync")), ...(await ask("semanticDiagnosticsSync"))]
      .filter(({ category }) => category === "error")
      .map(({ start, text }) => ({ line: start.line, column: start.offset, message: text }));
  }

  #take({ uri, version, diagnostics }: PublishDiagnosticsParams): void {
    const open = uri.startsWith("file:") ? this.#open.get(fileURLToPath(uri)) : undefined;
    this.#namesVersions ||= Boolean(version);
    if (open && (version || !this.#namesVersions))
      open.published = { problems: errorsIn(diagnostics), version: version || open.version, at: performance.now() };
  }
}
