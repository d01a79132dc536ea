import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { PassThrough } from "node:stream";
import { pathToFileURL } from "node:url";
import spawn from "cross-spawn";
import {
  type ClientCapabilities,
  ConfigurationRequest,
  createMessageConnection,
  InitializedNotification,
  InitializeRequest,
  type MessageConnection,
  RegistrationRequest,
  type ServerCapabilities,
} from "vscode-languageserver-protocol/node";
import { endTree } from "../bash/process-tree.ts";
import { watched } from "../bash/watchdog.ts";
import type { ServerSpec } from "./servers.ts";

const KEPT_STDERR_CHARS = 300;
const CAPABILITIES: ClientCapabilities = {
  workspace: { configuration: true, workspaceFolders: true, didChangeWatchedFiles: { dynamicRegistration: true } },
  textDocument: { publishDiagnostics: { versionSupport: true }, diagnostic: { dynamicRegistration: true } },
};

/** A language server's process, and the line to it. */
export class Connection {
  readonly rpc: MessageConnection;
  /** Rejects when the process has gone, with the reason. */
  readonly lost: Promise<never>;
  capabilities: ServerCapabilities = {};
  readonly #spec: ServerSpec;
  readonly #root: string;
  readonly #end: () => Promise<void>;
  #closing?: Promise<void>;

  constructor(spec: ServerSpec, root: string) {
    [this.#spec, this.#root] = [spec, root];
    const [program = "", ...args] = spec.command;
    const marker = `REPRISE_LSP_${randomUUID().slice(0, 8)}`;
    const { child, unwatch } = watched(marker, () => ({
      child: spawn(program, args, {
        cwd: root,
        env: { ...process.env, ...spec.env, [marker]: "1" },
        detached: process.platform !== "win32",
        windowsHide: true,
      }) as ChildProcessWithoutNullStreams,
    }));
    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-KEPT_STDERR_CHARS);
    });
    this.lost = new Promise((_, reject) => {
      child.on("error", (error) => reject(new Error(`${program} could not be started (${error.message})`)));
      child.on("exit", (code, signal) =>
        reject(new Error(`it ended with ${signal ?? `code ${code}`} ${stderr}`.trim())),
      );
    });
    this.lost.catch(() => {});
    // The library leaves a failed write as an unhandled rejection. `lost` tells of the cause.
    const input = new PassThrough();
    input.pipe(child.stdin).on("error", () => {});
    this.rpc = createMessageConnection(child.stdout, input);
    this.#end = async (): Promise<void> => {
      if (child.pid) await endTree({ leader: child.pid, marker });
      unwatch();
      this.rpc.dispose();
    };
  }

  async initialize(): Promise<void> {
    const { rpc } = this;
    const { settings, initializationOptions } = this.#spec;
    const sectionOf = (name: string = ""): unknown =>
      name.split(".").reduce((part: unknown, key) => (key ? Object(part)[key] : part), settings) ?? null;
    rpc.onRequest(ConfigurationRequest.type, ({ items }) => items.map(({ section }) => sectionOf(section)));
    rpc.onRequest(RegistrationRequest.type, ({ registrations }) => {
      const pull = registrations.find(({ method }) => method === "textDocument/diagnostic");
      if (pull) this.capabilities.diagnosticProvider = pull.registerOptions ?? {};
    });
    // Pyright exits if a request is refused, even one that it was not invited to make.
    rpc.onRequest(() => null);
    rpc.listen();
    const uri = pathToFileURL(this.#root).href;
    const { capabilities } = await rpc.sendRequest(InitializeRequest.type, {
      processId: process.pid,
      clientInfo: { name: "reprise" },
      rootUri: uri,
      workspaceFolders: [{ uri, name: basename(this.#root) }],
      capabilities: CAPABILITIES,
      initializationOptions,
    });
    this.capabilities = { ...this.capabilities, ...capabilities };
    await rpc.sendNotification(InitializedNotification.type, {});
  }

  close(): Promise<void> {
    this.#closing ??= this.#end();
    return this.#closing;
  }
}
