import { hash } from "node:crypto";
import { memo } from "../events/common/memo.ts";
import type { ProviderMessage } from "../events/messages.ts";
import type { ModelRequest } from "../events/model.ts";

function sha(text: string): string {
  return hash("sha256", text, "base64url").slice(0, 22);
}

const digestOfPart = memo((part: object) => sha(JSON.stringify(part)));
/** The messages of the last request that began with a message, and the running digest after each. */
const chainFrom = memo((_first: ProviderMessage) => ({
  messages: [] as readonly ProviderMessage[],
  digests: [] as string[],
}));

function digestOfMessages(messages: readonly ProviderMessage[]): string {
  if (!messages[0]) return "";
  const chain = chainFrom(messages[0]);
  let shared = 0;
  while (shared < messages.length && messages[shared] === chain.messages[shared]) shared++;
  chain.messages = messages;
  chain.digests.length = shared;
  for (const message of messages.slice(shared))
    chain.digests.push(sha((chain.digests.at(-1) ?? "") + JSON.stringify(message)));
  return chain.digests.at(-1) as string;
}

/** A running digest, so that a request costs only the messages that are new. The model sees no cache marker. */
export function digestOf({ messages, model, tools, cacheMarks: _cacheMarks, ...rest }: ModelRequest): string {
  return sha(digestOfMessages(messages) + digestOfPart(model) + digestOfPart(tools) + JSON.stringify(rest));
}
