import { hash } from "node:crypto";
import type { ProviderMessage } from "../events/messages.ts";
import type { ModelRequest } from "../events/model.ts";
import { memo } from "./memo.ts";

function sha(text: string): string {
  return hash("sha256", text, "base64url").slice(0, 22);
}

const digestOfPart = memo((part: object) => sha(JSON.stringify(part)));
const links = new WeakMap<ProviderMessage, { previous: string; digest: string }>();

/** Runs over the messages, each link of the chain kept, so that a request costs only the messages that are new. */
export function digestOf({ messages, model, tools, ...rest }: ModelRequest): string {
  let digest = "";
  for (const message of messages) {
    let link = links.get(message);
    if (link?.previous !== digest) {
      link = { previous: digest, digest: sha(digest + JSON.stringify(message)) };
      links.set(message, link);
    }
    digest = link.digest;
  }
  return sha(digest + digestOfPart(model) + digestOfPart(tools) + JSON.stringify(rest));
}
