import { dequal } from "dequal/lite";
import { klona } from "klona/json";
import { UserError } from "../../../../events/common/errors.ts";
import type { Fields } from "../../../../events/common/json.ts";
import { textOf } from "../../../../events/content.ts";
import type { AssistantMessage, Message } from "../../../../events/messages.ts";
import type { HookSet } from "../../../sdk/index.ts";
import type { Extension } from "../extension.ts";
import { type CustomDraft, customMessage, ownMessage } from "../messages.ts";
import { conversationIn, getCurrentSystemPrompt, normalizeContext, type Transcript } from "../models/transcript.ts";
import type { ExtensionRuntime } from "../runtime.ts";
import { type Asking, sharedIn } from "./asking.ts";
import type { InputOf, VerdictOf } from "./hook-set.ts";
import type { Notifier } from "./notifier.ts";
import { promptOf, promptOptionsOf } from "./prompt-options.ts";

function causeOf([first]: readonly Message[]): Fields {
  if (first?.role !== "user") return { messageType: "custom", message: klona(first) };
  const images = first.content.filter(({ type }) => type === "image");
  return { messageType: "user", prompt: textOf(first.content), images: images.length ? klona(images) : undefined };
}

export async function beforeTrace(asking: Asking, input: InputOf<"beforeTrace">): VerdictOf<"beforeTrace"> {
  const { runtime } = asking;
  const { tools } = runtime.session;
  const options = sharedIn(input.signal, () => promptOptionsOf(runtime));
  const getSystemPrompt = (): string => promptOf(runtime, options);
  const event = {
    type: "before_agent_start",
    ...causeOf(input.prompt),
    systemPromptOptions: options,
    get systemPrompt(): string {
      return getSystemPrompt();
    },
  };
  const messages: Message[] = [];
  let selected = [...options.selectedTools];
  const take = ({ message, systemPrompt }: Fields): void => {
    if (message) messages.push(customMessage(message as CustomDraft));
    if (typeof systemPrompt === "string") options.forceSystemPrompt = systemPrompt;
    // A handler may have chosen tools either way: by this list, or by `setActiveTools`.
    if (!dequal(selected, options.selectedTools)) tools.setActive(options.selectedTools);
    options.selectedTools = tools.active().map(({ name }) => name);
    selected = [...options.selectedTools];
  };
  await asking.each(event, take, { getSystemPrompt });
  const systemPrompt = getSystemPrompt();
  return {
    messages: messages.length ? messages : undefined,
    systemPrompt: systemPrompt === input.systemPrompt ? undefined : systemPrompt,
  };
}

export async function transformContext(
  asking: Asking,
  input: InputOf<"transformContext">,
): VerdictOf<"transformContext"> {
  const copies = input.messages.map((message) => klona(message));
  const originals = new Map(copies.map((copy, index) => [copy, input.messages[index]]));
  const event = { type: "context", messages: copies as Transcript };
  const take = ({ messages }: Fields): void => {
    if (Array.isArray(messages)) event.messages = messages;
  };
  await asking.each(event, take);
  let { systemPrompt } = input;
  if (asking.extension.handles("context_with_system")) {
    const tools = klona(asking.runtime.session.state.branch.tools);
    Object.assign(
      event,
      { type: "context_with_system" },
      normalizeContext({ systemPrompt, tools, messages: event.messages }),
    );
    await asking.each(event, take);
    systemPrompt = getCurrentSystemPrompt(event.messages);
  }
  // A message that is the session's own again keeps its encoding, and costs the log nothing.
  const messages = conversationIn(event.messages).map((message) => {
    const original = originals.get(message);
    return original && dequal(original, message) ? original : ownMessage(message);
  });
  const isSame = messages.length === input.messages.length && messages.every((each, at) => each === input.messages[at]);
  return {
    messages: isSame ? undefined : messages,
    systemPrompt: systemPrompt === input.systemPrompt ? undefined : systemPrompt,
  };
}

export async function transformPayload(
  asking: Asking,
  input: InputOf<"transformPayload">,
): VerdictOf<"transformPayload"> {
  const event = { type: "before_provider_request", payload: klona(input.payload) };
  await asking.each(event, (payload) => {
    if (Object.keys(payload).length) event.payload = payload;
  });
  return dequal(event.payload, input.payload) ? undefined : { payload: event.payload };
}

export async function afterReply(
  asking: Asking,
  { reply }: InputOf<"afterReply">,
  notifier: Notifier,
): VerdictOf<"afterReply"> {
  notifier.replyWasTold = true;
  const event = { type: "message_end", message: klona(reply) };
  await asking.each(event, ({ message = event.message }) => {
    if ((message as Message).role !== "assistant") throw new UserError("The new message must keep its role.");
    event.message = message as AssistantMessage;
  });
  return dequal(event.message, reply) ? undefined : { reply: event.message };
}

/** These pass by the log, since headers hold credentials. */
export function wireWatchers(runtime: ExtensionRuntime, extension: Extension): Partial<HookSet> {
  const tell = async (event: Fields): Promise<void> => void (await runtime.dispatch(extension, event));
  const onWireEvent = (data: unknown): void => {
    const { provider, api, id } = runtime.session.model ?? {};
    void tell({ type: "provider_stream_event", provider, api, model: id, data: klona(data) });
  };
  return {
    async onHeaders(headers): Promise<void> {
      await tell({ type: "before_provider_headers", headers });
      for (const [name, value] of Object.entries(headers)) if (value === null) delete headers[name];
    },
    onResponse: ({ status, headers }) => tell({ type: "after_provider_response", status, headers: { ...headers } }),
    onWireEvent: extension.handles("provider_stream_event") ? onWireEvent : undefined,
  };
}
