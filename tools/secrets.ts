import { memo } from "../events/common/memo.ts";
import { escapeRegExp } from "../events/common/plain-text.ts";
import { ELLIPSIS } from "./truncate.ts";

export const SECRET_MASK = "[masked credential]";
const MIN_SECRET_LENGTH = 6;
/** A shorter secret is masked only as a whole word, since it may well be part of a hash or of a name. */
const LONG_SECRET_LENGTH = 12;
const MIN_FRAGMENT_LENGTH = 8;
/** What the tools put after text that they cut short. */
const AFTER_CUT = [ELLIPSIS, "\n\n["];

/** What anyone may know of a credential: a token's header, a key's armour, a user's name, or such as `sk-ant-api03-`. */
const PUBLIC_PREFIX = /^(eyJ[\w-]*\.|-----[A-Z ]+-----\s*|[\w.@-]+:|([a-z]{1,8}\d{0,2}[-_]){1,3}|)/;

/** Masks the start of a secret whose rest was cut off. */
function maskHeads(text: string, secret: string): string {
  if (!text.includes(secret.slice(0, MIN_FRAGMENT_LENGTH))) return text;
  const opening = secret.slice(0, (PUBLIC_PREFIX.exec(secret)?.[0].length ?? 0) + MIN_FRAGMENT_LENGTH);
  let masked = "";
  let done = 0;
  for (let start = text.indexOf(opening); start >= 0; start = text.indexOf(opening, Math.max(done, start + 1))) {
    let end = start;
    while (end < text.length && text[end] === secret[end - start]) end++;
    if (end < text.length && !AFTER_CUT.some((mark) => text.startsWith(mark, end))) continue;
    masked += text.slice(done, start) + SECRET_MASK;
    done = end;
  }
  return masked + text.slice(done);
}

/** Masks the end of a secret that a kept tail opens with. */
function maskTail(text: string, secret: string): string {
  const opening = text.slice(0, MIN_FRAGMENT_LENGTH);
  if (opening.length < MIN_FRAGMENT_LENGTH || opening.startsWith("-----END")) return text;
  for (let at = secret.indexOf(opening); at >= 0; at = secret.indexOf(opening, at + 1))
    if (text.startsWith(secret.slice(at))) return SECRET_MASK + text.slice(secret.length - at);
  return text;
}

/** The source of a regular expression that matches a secret where it is masked whole. */
export function secretPattern(secret: string): string {
  const literal = escapeRegExp(secret);
  if (secret.length >= LONG_SECRET_LENGTH) return literal;
  // A word may also start after a colour, or after an escape such as a JSON text's line break.
  const start = "(?<=^|[^A-Za-z0-9]|\\\\[nrt]|\\[[0-9;]*m)";
  return `${start}${literal}${/[a-z\d]$/i.test(secret) ? "(?![A-Za-z0-9])" : ""}`;
}

function maskWord(text: string, secret: string): string {
  return text.includes(secret) ? text.replace(new RegExp(secretPattern(secret), "g"), SECRET_MASK) : text;
}

function maskText(text: string, secrets: readonly string[]): string {
  const whole = secrets.reduce((rest, secret) => rest.replaceAll(secret, SECRET_MASK), text);
  const tails = secrets.reduce(maskHeads, whole).split(ELLIPSIS);
  return tails.map((tail) => secrets.reduce(maskTail, tail)).join(ELLIPSIS);
}

/** Changes every text of a JSON value. A whole session may pass through here, so only what changes is copied. */
export function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return mapItems(value, change);
  return ArrayBuffer.isView(value) ? value : mapFields(value as Record<string, unknown>, change);
}

function mapItems(items: unknown[], change: (text: string) => string): unknown[] {
  let copy: unknown[] | undefined;
  for (let index = 0; index < items.length; index++) {
    const masked = mapTexts(items[index], change);
    if (Object.is(masked, items[index])) continue;
    copy ??= [...items];
    copy[index] = masked;
  }
  return copy ?? items;
}

function mapFields(fields: Record<string, unknown>, change: (text: string) => string): object {
  let changed: Map<string, [string, unknown]> | undefined;
  for (const key in fields) {
    const item = fields[key];
    const maskedKey = key.length < LONG_SECRET_LENGTH ? key : change(key);
    const masked = key === "data" && fields.type === "image" ? item : mapTexts(item, change);
    if (maskedKey === key && Object.is(masked, item)) continue;
    changed ??= new Map();
    changed.set(key, [maskedKey, masked]);
  }
  return changed ? Object.fromEntries(Object.entries(fields).map((field) => changed.get(field[0]) ?? field)) : fields;
}

/** A search or a shortened output shows single lines of a private key. */
function withLines(secret: string): string[] {
  return secret.includes("\n") ? [secret, ...(secret.match(/^[\w+/=]{32,}$/gm) ?? [])] : [secret];
}

/** What masks the secrets in one text. Make it once for many texts. */
export function maskerOf(secrets: readonly string[]): (text: string) => string {
  // Longest first, so that a secret inside another leaves nothing of the other behind.
  const sorted = secrets
    .flatMap(withLines)
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  const long = sorted.filter((secret) => secret.length >= LONG_SECRET_LENGTH);
  const short = sorted.slice(long.length);
  const heads = long.map((secret) => secret.slice(0, MIN_FRAGMENT_LENGTH));
  const all = long.join("\n");
  // Nearly every text holds no secret's start, and neither opens with a part of one nor has a cut that could.
  const isClean = (text: string): boolean =>
    !all.includes(text.slice(0, MIN_FRAGMENT_LENGTH)) &&
    !text.includes(ELLIPSIS) &&
    !heads.some((head) => text.includes(head));
  return (text) =>
    short.reduce(maskWord, text.length < MIN_FRAGMENT_LENGTH || isClean(text) ? text : maskText(text, long));
}

const knownMasker = memo(maskerOf);

/** Masks the secrets in every string of a JSON value. Whatever holds none is returned as the same object. */
export function maskSecrets<T>(value: T, secrets: readonly string[]): T {
  return secrets.length === 0 ? value : (mapTexts(value, knownMasker(secrets)) as T);
}
