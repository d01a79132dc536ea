import { asContent, textOf } from "../../../events/content.ts";
import type { Lane } from "../../../events/events.ts";
import type { Content, CustomMessage, Message } from "../../../events/messages.ts";
import type { ExtensionRuntime } from "./runtime.ts";

export type CustomDraft = Pick<CustomMessage, "customType"> & Partial<CustomMessage>;

export function customMessage({ customType, content = [], display = false, details }: CustomDraft): CustomMessage {
  return { role: "custom", customType, content, display, details, timestamp: Date.now() };
}

/** Pi lets a user's message be plain text, and extensions often leave out its time. */
export function ownMessage(given: Message): Message {
  const isPlain = given.role === "user" && typeof given.content === "string";
  const message = isPlain ? { ...given, content: asContent(given.content) } : given;
  return message.timestamp === undefined ? { ...message, timestamp: 0 } : message;
}

export async function sendMessage(
  { session }: ExtensionRuntime,
  draft: CustomDraft,
  { triggerTurn, deliverAs = "steer" }: { triggerTurn?: boolean; deliverAs?: "steer" | "followUp" | "nextTurn" } = {},
): Promise<void> {
  const messages = [customMessage(draft)];
  if (deliverAs === "nextTurn") return void (await session.send(messages, "withPrompt"));
  const [whileIdle, whileRunning]: Lane[] = [
    triggerTurn ? "prompt" : "aside",
    triggerTurn === false ? "aside" : deliverAs,
  ];
  await session.send(messages, (session.isRunning ? whileRunning : whileIdle) as Lane, { whileBusy: deliverAs });
}

/** Resolves when the run that it starts has ended. */
export function sendUserMessage(
  runtime: ExtensionRuntime,
  content: string | Content,
  options: { deliverAs?: "steer" | "followUp"; expandPromptTemplates?: boolean } = {},
): Promise<unknown> {
  const { session } = runtime;
  const { deliverAs: whileBusy = "followUp", expandPromptTemplates: expand = false } = options;
  const text = textOf(content);
  const images = asContent(content).filter((block) => block.type === "image");
  let onAccepted = (): void => {};
  // A command may wait for the session to be idle, so nothing may wait for the command.
  if (!expand || !session.inputs.commandIn(text))
    runtime.sending(
      new Promise<void>((resolve) => {
        onAccepted = resolve;
      }),
    );
  return session.prompt(text, { images, source: "extension", whileBusy, expand, onAccepted }).finally(onAccepted);
}
