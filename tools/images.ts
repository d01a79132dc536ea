import type { Content } from "../events/messages.ts";

/**
 * Makes each image one that providers accept, or puts a note in its place. Without `resize`, an image is shrunk only
 * when it would be refused. Content that has no image comes back as it is.
 */
export async function fitImages(content: Content, { resize = true }: { resize?: boolean } = {}): Promise<Content> {
  if (!content.some((block) => block.type === "image")) return content;
  const { fitImage } = await import("./images/fit.ts");
  const fitted: Content = [];
  for (const block of content) fitted.push(...(block.type === "image" ? await fitImage(block, resize) : [block]));
  return fitted;
}
