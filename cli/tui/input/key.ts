export interface Key {
  /** The names that the key goes by, in canonical form. Ctrl+Shift+- is also Ctrl+_. */
  readonly names: readonly string[];
  /** What the key types, if anything. */
  readonly text?: string;
}

export interface MouseEvent {
  action: "press" | "drag" | "release" | "wheelUp" | "wheelDown";
  /** Counted from 0. */
  column: number;
  row: number;
  alt: boolean;
}

export const PASTE_START = "\x1b[200~";
export const PASTE_END = "\x1b[201~";

/** In the order of their bits in a terminal's report. */
const MODIFIERS = ["shift", "alt", "ctrl", "super"];
const [SHIFT, ALT, CTRL, ALL_MODIFIERS, CAPS_LOCK] = [1, 2, 4, 15, 64];
const NO_KEY: Key = { names: [] };

const words = (list: string): string[] => list.split(" ");
const BY_LETTER = new Map(
  words("up down right left clear end home enter f1 f2 f3 f4").map((name, index) => ["ABCDEFHMPQRS"[index], name]),
);
const BY_NUMBER = words(
  "- home insert delete end pageup pagedown home end - - f1 f2 f3 f4 f5 - f6 f7 f8 f9 f10 - f11 f12",
);
const BY_CODE: Record<number, string> = { 8: "backspace", 9: "tab", 13: "enter", 27: "escape", 127: "backspace" };
const KEYPAD_CODE = 57399;
const KEYPAD = words(
  "0 1 2 3 4 5 6 7 8 9 . / * - + enter = , left right up down pageup pagedown home end insert delete",
);
const ALIASES: Record<string, string> = { esc: "escape", return: "enter", " ": "space" };
const NAMED = new Set([...BY_LETTER.values(), ...BY_NUMBER, ...Object.values(BY_CODE), "space"]);

function nameOf(key: string, bits: number): string {
  return [...MODIFIERS.filter((_, bit) => bits & (1 << bit)), ALIASES[key] ?? key].join("+");
}

/** The canonical form of a name such as `Ctrl+Shift+pageUp`, or undefined if it names no key. */
export function canonicalKey(name: string): string | undefined {
  const [, prefix = "", written = ""] = /^((?:[a-z]+\+)*)(.+)$/.exec(name.normalize().toLowerCase()) ?? [];
  const key = ALIASES[written] ?? written;
  const bits = (prefix.match(/[a-z]+/g) ?? []).map((modifier) => MODIFIERS.indexOf(modifier));
  if (bits.includes(-1) || !(key.length === 1 || NAMED.has(key))) return undefined;
  return nameOf(
    key,
    bits.reduce((all, bit) => all | (1 << bit), 0),
  );
}

function character(text: string, bits: number): Key {
  const lower = text.toLowerCase();
  const names = [nameOf(lower, lower === text ? bits : bits | SHIFT)];
  if (bits & SHIFT && lower === text.toUpperCase() && text !== " ") names.push(nameOf(text, bits & ~SHIFT));
  return bits & ~SHIFT ? { names } : { names, text };
}

/** A key reported by its code point, under the kitty protocol or xterm's modifyOtherKeys. */
function fromCode([code = 0, shiftedCode, baseCode]: number[], reported: number): Key {
  const bits = reported & ALL_MODIFIERS;
  const special = BY_CODE[code] ?? KEYPAD[code - KEYPAD_CODE];
  if (special) return special.length === 1 ? character(special, bits) : { names: [nameOf(special, bits)] };
  const isFunctional = code >= 0xe000 && code <= 0xf8ff;
  if (code < 32 || isFunctional || Math.max(code, shiftedCode ?? 0, baseCode ?? 0) > 0x10ffff) return NO_KEY;

  // A shortcut on a non-Latin layout goes by the key's place on the keyboard.
  const isShortcut = (bits & ~SHIFT) !== 0;
  const plain = String.fromCodePoint(isShortcut && code > 127 && baseCode ? baseCode : code);
  const shifted = bits & SHIFT && shiftedCode ? String.fromCodePoint(shiftedCode) : undefined;
  if (!isShortcut) return character(shifted ?? (reported & (SHIFT | CAPS_LOCK) ? plain.toUpperCase() : plain), bits);
  return { names: [plain, shifted].flatMap((text) => (text ? character(text, bits).names : [])) };
}

function fromSequence(parameters: string, final: string): Key {
  const [first = [], [modifiers = 1, eventType] = [], third = []] = parameters
    .split(";")
    .map((field) => field.split(":").map(Number));
  const bits = Math.max(modifiers - 1, 0);
  const isRelease = eventType === 3;
  if (isRelease) return NO_KEY;
  if (final === "u") return fromCode(first, bits);
  if (final === "~" && first[0] === 27) return fromCode(third, bits);
  if (final === "Z") return { names: [nameOf("tab", bits | SHIFT)] };
  const name = final === "~" ? BY_NUMBER[first[0] ?? 0] : BY_LETTER.get(final);
  return name && name !== "-" ? { names: [nameOf(name, bits & ALL_MODIFIERS)] } : NO_KEY;
}

function decode(data: string, bits: number): Key {
  const [, parameters, final] = /^\x1b[[O]([\d:;]*)([A-Za-z~])$/.exec(data) ?? [];
  if (final) return fromSequence(bits ? `${parameters || 1};${bits + 1}` : (parameters ?? ""), final);
  if (data.length > 1 && data[0] === "\x1b") return bits ? NO_KEY : decode(data.slice(1), ALT);
  const code = data.charCodeAt(0);
  if (BY_CODE[code]) return fromCode([code], bits);
  if (code >= 32)
    return /^[^\x00-\x1f\x7f-\x9f]+$/.test(data) && (!bits || data.length < 3) ? character(data, bits) : NO_KEY;
  const name = " abcdefghijklmnopqrstuvwxyz[\\]^-"[code];
  return name && data.length === 1 ? { names: [nameOf(name, bits | CTRL)] } : NO_KEY;
}

let last = { data: "", key: NO_KEY };

/** Names one piece of input. It is asked once for each binding that might match, so the last answer is kept. */
export function parseKey(data: string): Key {
  if (data !== last.data) last = { data, key: decode(data, 0) };
  return last.key;
}

export function matchesKey(data: string, name: string): boolean {
  return parseKey(data).names.includes(canonicalKey(name) ?? "");
}

/** The text of a paste, or undefined for other input. */
export function parsePaste(data: string): string | undefined {
  if (!data.startsWith(PASTE_START)) return undefined;
  return (
    data
      .slice(PASTE_START.length, -PASTE_END.length)
      // With extended keys on, tmux reports a pasted line feed as Ctrl+J.
      .replace(/\r\n?|\x1b\[106;5u|\x1b\[27;5;106~/g, "\n")
  );
}

export function parseMouse(data: string): MouseEvent | undefined {
  const [, button, x, y, final] = /^\x1b\[<(\d+);(\d+);(\d+)([Mm])$/.exec(data) ?? [];
  if (!final) return undefined;
  const MODIFIER_BITS = 0b11100;
  const actions: Record<number, MouseEvent["action"]> = { 0: "press", 32: "drag", 64: "wheelUp", 65: "wheelDown" };
  const action = actions[Number(button) & ~MODIFIER_BITS];
  if (!action) return undefined;
  const place = { column: Number(x) - 1, row: Number(y) - 1 };
  return { action: final === "m" ? "release" : action, ...place, alt: (Number(button) & 8) !== 0 };
}

/** 1 for a step of the wheel down, -1 for one up, and 0 for any other input. */
export function wheelStep(data: string): number {
  const action = parseMouse(data)?.action;
  return action === "wheelDown" ? 1 : action === "wheelUp" ? -1 : 0;
}
