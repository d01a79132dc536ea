import { randomUUID } from "node:crypto";
import { isAbsolute, resolve } from "node:path";
import { type McpServer, RequestError, type SessionInfo } from "@agentclientprotocol/sdk";
import { listSessions, type SessionStore, sessionWithId } from "../../actors/archive/index.ts";
import type { AgentOptions } from "../../actors/sdk/index.ts";
import { agentDirOf } from "../../actors/workspace/index.ts";
import { CREDENTIALS_HELP } from "../../providers/registry.ts";
import { statOf } from "../../tools/files/local.ts";
import { realPath } from "../../tools/files/paths.ts";
import { storeFor } from "../find-log.ts";
import { type Editor, Thread } from "./thread.ts";

interface Opening {
  cwd: string;
  mcpServers?: McpServer[];
  /** Of a session that exists. */
  sessionId?: string;
}

/** A shell's working directory has its links resolved, so this makes an editor's sessions the terminal's too. */
function folderAt(cwd: string): string {
  if (isAbsolute(cwd) && statOf(cwd)?.isDirectory()) return realPath(resolve(cwd));
  throw RequestError.invalidParams(undefined, `cwd must be the absolute path of a folder, not "${cwd}"`);
}

/** An editor's server, as `mcp.json` would have it. */
function serverEntry(server: McpServer): [string, object] {
  const table = (pairs: { name: string; value: string }[]): object =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const entry =
    "url" in server
      ? { type: server.type, url: server.url, headers: table(server.headers) }
      : { command: server.command, args: server.args, env: table(server.env) };
  return [server.name.replace(/[^\w-]/g, "_"), entry];
}

/** The sessions that one editor has open. */
export class Threads {
  readonly #open = new Map<string, Thread>();
  readonly #opening = new Set<Promise<unknown>>();
  readonly #options: AgentOptions;

  constructor(options: AgentOptions) {
    this.#options = options;
  }

  get(sessionId: string): Thread {
    const thread = this.#open.get(sessionId);
    if (!thread) throw RequestError.sessionNotFound(sessionId);
    return thread;
  }

  start(opening: Opening, editor: Editor): Promise<Thread> {
    const started = this.#create(opening, editor).finally(() => this.#opening.delete(started));
    this.#opening.add(started);
    return started;
  }

  async list(cwd: string | undefined): Promise<SessionInfo[]> {
    const folder = cwd && folderAt(cwd);
    const sessions = await listSessions(await this.#storeAt(folder ?? process.cwd()), folder);
    return sessions.map((session) => ({
      sessionId: session.id,
      cwd: cwd ?? session.cwd,
      title: session.name ?? session.firstMessage,
      updatedAt: new Date(session.changedAt).toISOString(),
    }));
  }

  async close(sessionId: string): Promise<void> {
    const thread = this.#open.get(sessionId);
    this.#open.delete(sessionId);
    await thread?.cancel();
    await thread?.agent.close();
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled(this.#opening);
    await Promise.all([...this.#open.keys()].map((sessionId) => this.close(sessionId)));
  }

  #storeAt(cwd: string): Promise<SessionStore> {
    return storeFor({ cwd, agentDir: agentDirOf(this.#options.agentDir), sessionDir: this.#options.sessionDir });
  }

  async #create({ sessionId, ...opening }: Opening, editor: Editor): Promise<Thread> {
    const cwd = folderAt(opening.cwd);
    if (sessionId !== undefined) {
      if (this.#options.noSession || !sessionWithId(await this.#storeAt(cwd), cwd, sessionId))
        throw RequestError.sessionNotFound(sessionId);
      await this.close(sessionId);
    }
    const thread = new Thread(sessionId ?? randomUUID(), cwd, editor);
    await thread.open({
      ...this.#options,
      cwd,
      mcpServers: Object.fromEntries((opening.mcpServers ?? []).map(serverEntry)),
    });
    if (!thread.agent.session.model) {
      await thread.agent.close();
      throw RequestError.authRequired(undefined, CREDENTIALS_HELP);
    }
    this.#open.set(thread.id, thread);
    return thread;
  }
}
