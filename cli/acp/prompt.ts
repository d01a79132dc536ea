import { fileURLToPath } from "node:url";
import { type ContentBlock, RequestError } from "@agentclientprotocol/sdk";
import type { ImageBlock } from "../../events/messages.ts";

function placeOf(uri: string): string {
  try {
    const { hash } = new URL(uri);
    return fileURLToPath(uri) + hash;
  } catch {
    return uri;
  }
}

/** A mention stays where it was typed, and what the editor embedded follows the text. */
export function promptOf(blocks: readonly ContentBlock[]): { text: string; images: ImageBlock[] } {
  const words: string[] = [];
  const files: string[] = [];
  const images: ImageBlock[] = [];
  const mention = (uri: string): void => void words.push(`${/\S$/.test(words.at(-1) ?? "") ? " " : ""}${placeOf(uri)}`);
  for (const [index, block] of blocks.entries()) {
    if (block.type === "audio") throw RequestError.invalidParams(undefined, "reprise takes no audio");
    if (block.type === "text") words.push(blocks[index - 1]?.type === "text" ? `\n${block.text}` : block.text);
    if (block.type === "image") images.push({ type: "image", data: block.data, mimeType: block.mimeType });
    if (block.type === "resource_link") mention(block.uri);
    if (block.type !== "resource") continue;
    const { resource } = block;
    mention(resource.uri);
    if ("text" in resource)
      files.push(`<file name=${JSON.stringify(placeOf(resource.uri))}>\n${resource.text}\n</file>`);
    else if (resource.mimeType?.startsWith("image/"))
      images.push({ type: "image", data: resource.blob, mimeType: resource.mimeType });
  }
  return { text: [words.join(""), ...files].join("\n\n"), images };
}
