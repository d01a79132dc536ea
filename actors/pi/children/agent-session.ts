import { klona } from "klona/json";
import { UserError } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import type { ImageBlock, Message } from "../../../events/messages.ts";
import type { ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import type { PublicEvent } from "../../../projections/pi/events.ts";
import type { Agent, HookSet, Session } from "../../sdk/index.ts";
import { ownMessage } from "../extensions/messages.ts";
import { GrowingReply } from "../extensions/models/growing-reply.ts";
import { conversationIn } from "../extensions/models/transcript.ts";
import type { ExtensionRuntime } from "../extensions/runtime.ts";
import { describeTools } from "../extensions/tools.ts";

type Listener = (event: unknown) => void;
type Failure = Extract<PublicEvent, { type: "extension_error" }>;
type Callback = (subject: unknown, signal: AbortSignal) => Promise<never>;

export interface Child {
  agent: Agent;
  runtime: ExtensionRuntime;
  sessionManager: object;
  /** Whether `tools`, `excludeTools` and `noTools` leave the child a tool. */
  admits(name: string): boolean;
  /** What its extensions threw while it started. */
  failures: Failure[];
}

/** Pi's listeners expect the reply so far in each update. */
function withPartials(listener: Listener): (event: PublicEvent) => void {
  let reply: GrowingReply | undefined;
  return (event): void => {
    if (event.type === "message_start" && event.message.role === "assistant") reply = new GrowingReply(event.message);
    const message = event.type === "message_update" && reply?.add(event.assistantMessageEvent);
    listener({ ...klona(event), ...(message && { message }) });
  };
}

export function seed(session: Session, messages: readonly Message[]): Promise<unknown> | undefined {
  return messages.length ? session.send(conversationIn(messages).map(ownMessage), "aside") : undefined;
}

/** Pi's SDK is steered by assignment. One that has no effect here may be a limit, so it must not pass in silence. */
function steered(name: string, fields: Fields, setters: Record<string, (value: never) => unknown>): Fields {
  return new Proxy(fields, {
    set(_, key: string, value): boolean {
      const set = Object.hasOwn(setters, key) && setters[key];
      if (!set) throw new UserError(`reprise cannot apply ${name}.${String(key)}, so it refuses to ignore it.`);
      set(value as never);
      return true;
    },
  });
}

function stateOf(owner: AgentSession, session: Session): Fields {
  const fields = {
    get messages(): Message[] {
      const messages = klona(session.messages);
      const push = (...more: Message[]): number => {
        void seed(session, more);
        return Array.prototype.push.apply(messages, more);
      };
      return Object.defineProperty(messages, "push", { value: push });
    },
  };
  for (const key of ["model", "thinkingLevel", "systemPrompt", "isStreaming"] as const)
    Object.defineProperty(fields, key, { get: () => owner[key], enumerable: true, configurable: true });
  return steered("agent.state", fields, {
    messages(messages: Message[]): void {
      if (session.messages.length) throw new UserError("reprise cannot replace a conversation that has begun.");
      void seed(session, messages);
    },
    systemPrompt: (systemPrompt: string) =>
      session.addHooks({ name: "agent.state", beforeTrace: () => ({ systemPrompt }) }),
    tools: (tools: { name: string }[]) => owner.setActiveToolsByName(tools.map(({ name }) => name)),
    model: (model: ModelSpec) => session.setModel(model),
    thinkingLevel: (level: ThinkingLevel) => session.setThinkingLevel(level),
  });
}

/** Pi's `session.agent`, whose callbacks become hooks. */
function agentOf(owner: AgentSession, session: Session): Fields {
  const fields: Fields = {
    state: owner.state,
    sessionId: session.id,
    waitForIdle: () => session.idle(),
    abort: () => void session.abort(),
    subscribe: (listener: Listener) => owner.subscribe(listener),
    hasQueuedMessages: () => owner.pendingMessageCount > 0,
    steer: (message: Message) => void session.send([ownMessage(message)], "steer"),
    followUp: (message: Message) => void session.send([ownMessage(message)], "followUp"),
  };
  const call = (key: string, subject: unknown, signal: AbortSignal): ReturnType<Callback> | undefined =>
    (fields[key] as Callback | undefined)?.(subject, signal);
  const aboutCall = (about: object): object => ({
    ...about,
    get assistantMessage(): unknown {
      return klona(session.messages.findLast(({ role }) => role === "assistant"));
    },
    get context(): unknown {
      return { systemPrompt: session.systemPrompt, messages: klona(session.messages) };
    },
  });
  const hooks: Omit<HookSet, "name"> = {
    async beforeToolCall({ signal, ...about }): Promise<Fields | undefined> {
      const { block, reason, terminate } = ((await call("beforeToolCall", aboutCall(about), signal)) ?? {}) as Fields;
      return block ? { block: true, reason, terminate } : undefined;
    },
    afterToolCall: ({ signal, ...about }) =>
      call("afterToolCall", aboutCall({ ...about, isError: about.result.isError ?? false }), signal),
    async transformContext({ signal, messages }): Promise<{ messages: Message[] }> {
      return {
        messages: conversationIn((await call("transformContext", messages, signal)) ?? messages).map(ownMessage),
      };
    },
  };
  const setters = [...Object.keys(hooks), "steer", "followUp"].map((key) => [
    key,
    (value: unknown): void => {
      if (!(key in fields)) session.addHooks({ name: `agent.${key}`, [key]: hooks[key as keyof typeof hooks] });
      fields[key] = value;
    },
  ]);
  return steered("agent", fields, Object.fromEntries(setters));
}

/** Pi's `AgentSession`, as far as a child's conversation needs it. */
export class AgentSession {
  readonly sessionManager: object;
  readonly state: Fields;
  readonly agent: Fields;
  readonly #child: Child;
  readonly #session: Session;

  constructor(child: Child) {
    if (!child?.runtime) throw new UserError("In reprise, only createAgentSession makes an AgentSession.");
    this.#child = child;
    this.#session = child.agent.session;
    this.sessionManager = child.sessionManager;
    this.state = stateOf(this, this.#session);
    this.agent = agentOf(this, this.#session);
  }

  get sessionId(): string {
    return this.#session.id;
  }

  get sessionFile(): string | undefined {
    return this.#session.path;
  }

  get messages(): Message[] {
    return this.state.messages as Message[];
  }

  get model(): ModelSpec | undefined {
    return klona(this.#session.model);
  }

  get thinkingLevel(): ThinkingLevel {
    return this.#session.thinkingLevel;
  }

  get systemPrompt(): string {
    return this.#session.systemPrompt;
  }

  get isStreaming(): boolean {
    return this.#session.isRunning;
  }

  get pendingMessageCount(): number {
    return Object.values(this.#session.queue).flat().length;
  }

  /** Owners use this to say that the child ends, which its extensions then hear once. */
  get extensionRunner(): Fields {
    const { agent, runtime } = this.#child;
    return {
      hasHandlers: (type: string): boolean => runtime.hears(type),
      emit: (event: { type: string }): Promise<unknown> =>
        event.type === "session_shutdown" ? agent.close() : runtime.emit(event.type, () => ({ ...event })),
    };
  }

  /** Its extensions have been started with it, so only their errors are left to tell. */
  async bindExtensions({ onError }: { onError?(failure: Failure): void } = {}): Promise<void> {
    for (const failure of this.#child.failures.splice(0)) onError?.(failure);
    if (onError) this.#session.subscribe((event) => void (event.type === "extension_error" && onError(event)));
  }

  async prompt(
    text: string,
    options: { images?: ImageBlock[]; streamingBehavior?: "steer" | "followUp"; expandPromptTemplates?: boolean } = {},
  ): Promise<void> {
    const { images, streamingBehavior: whileBusy, expandPromptTemplates: expand } = options;
    await this.#session.prompt(text, { images, whileBusy, expand, source: "extension" });
  }

  steer(text: string, images?: ImageBlock[]): Promise<unknown> {
    return this.#session.steer(text, { images });
  }

  followUp(text: string, images?: ImageBlock[]): Promise<unknown> {
    return this.#session.followUp(text, { images });
  }

  clearQueue(): object {
    return this.#session.clearQueue();
  }

  subscribe(listener: Listener): () => void {
    return this.#session.subscribe(withPartials(listener));
  }

  waitForIdle(): Promise<void> {
    return this.#session.idle();
  }

  abort(): Promise<void> {
    return this.#session.abort();
  }

  compact(instructions?: string): Promise<unknown> {
    return this.#session.compact(instructions);
  }

  async setModel(model: ModelSpec): Promise<void> {
    this.#session.setModel(model);
  }

  setThinkingLevel(level: ThinkingLevel): void {
    this.#session.setThinkingLevel(level);
  }

  setSessionName(name: string): void {
    this.#session.setName(name);
  }

  getAllTools(): Fields[] {
    return describeTools(this.#child.runtime).filter(({ name }) => this.#child.admits(String(name)));
  }

  getActiveToolNames(): string[] {
    return this.#session.tools.active().map(({ name }) => name);
  }

  setActiveToolsByName(names: string[]): void {
    this.#session.tools.setActive(names.filter(this.#child.admits));
  }

  getLastAssistantText(): string | undefined {
    return this.#session.lastReplyText;
  }

  getContextUsage(): unknown {
    return this.#session.contextUsage;
  }

  getSessionStats(): Fields {
    const { input, output, cacheRead, cacheWrite, cost } = this.#session.usage;
    const tokens = { input, output, cacheRead, cacheWrite, total: input + output + cacheRead + cacheWrite };
    return {
      sessionId: this.sessionId,
      sessionFile: this.sessionFile,
      tokens,
      cost: cost.total,
      contextUsage: this.getContextUsage(),
    };
  }

  dispose(): void {
    void this.#child.agent.close();
  }
}
