import { SECRET_MASK, secretPattern } from "../secrets.ts";
import { Folded, literally } from "./folded.ts";
import { withLf } from "./lines.ts";

interface Texts {
  oldText: string;
  newText: string;
}

const masksIn = (text: string): number[] => [...text.matchAll(literally([SECRET_MASK]))].map(({ index }) => index);
const lineUpTo = (text: string, at: number): string => text.slice(text.lastIndexOf("\n", at) + 1, at).trim();

/** What each mask in `oldText` stands for, in order. Nothing, unless the file tells. */
function hiddenIn(file: string, oldText: string, secrets: readonly string[]): string[] | undefined {
  // A file may hold the mask's own words.
  const longestFirst = [...secrets, SECRET_MASK].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map(secretPattern).join("|"), "g");
  const present = new Set(file.match(pattern));
  if (present.size < 2) return masksIn(oldText).map(() => [...present][0] ?? SECRET_MASK);
  const shown = new Folded(file, { pattern, plain: (): string => SECRET_MASK });
  const at = shown.text.indexOf(oldText);
  if (at < 0) return undefined;
  if (shown.text.includes(oldText, at + 1)) throw new Error("oldText occurs more than once. Add text around it.");
  const { start, end } = shown.originalRange(at, at + oldText.length);
  return file.slice(start, end).match(pattern) ?? undefined;
}

/** An edit of text that was shown masked, with the real credentials in place of the masks. */
export function unmasked(file: string, edit: Texts, secrets: readonly string[]): Texts {
  const [oldText, newText] = [withLf(edit.oldText), withLf(edit.newText)];
  const [before, after] = [masksIn(oldText), masksIn(newText)];
  if (after.length > before.length)
    throw new Error(`newText adds ${SECRET_MASK}, which only stands for a credential that is hidden from you.`);
  const hidden = hiddenIn(withLf(file), oldText, secrets);
  if (!hidden) return edit;
  const kept = after.map((at) => {
    const alike = hidden.filter((_, index) => lineUpTo(oldText, before[index] ?? 0) === lineUpTo(newText, at));
    const [secret = "", ...rivals] = new Set(alike.length > 0 ? alike : hidden);
    if (rivals.length === 0) return secret;
    throw new Error(`newText does not tell which credential each ${SECRET_MASK} is. Make one edit for each.`);
  });
  const filled = (text: string, values: string[]): string => text.replaceAll(SECRET_MASK, () => values.shift() ?? "");
  return { oldText: filled(oldText, hidden), newText: filled(newText, kept) };
}
