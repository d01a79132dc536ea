import { UserError } from "../../events/common/errors.ts";
import { outputOf } from "./key-command.ts";

export type Env = Record<string, string | undefined>;

const REFERENCE = /\$(?:([$!])|\{([A-Za-z_]\w*)(?::-([^}]*))?\}|([A-Za-z_]\w*))/g;

export function isCommand(value: string): boolean {
  return value.startsWith("!");
}

/** Fills in `$NAME`, `${NAME}` and `${NAME:-default}`. `unset` is the first variable that has no value. */
export function interpolate(value: string, env: Env): { text: string; unset?: string } {
  let unset: string | undefined;
  const text = value.replace(
    REFERENCE,
    (_match, literal?: string, braced?: string, fallback?: string, bare?: string) => {
      if (literal) return literal;
      const name = (braced ?? bare) as string;
      if (!env[name] && fallback === undefined) unset ??= name;
      return env[name] || (fallback ?? "");
    },
  );
  return { text: text.trim(), unset };
}

/** Whether a value is likely to resolve. No command is run to find out. */
export function isResolvable(value: string, env: Env): boolean {
  return isCommand(value) || !interpolate(value, env).unset;
}

/** A literal, a text with variables, or the output of a `!command`. `place` says where it is written. */
export async function resolveValue(value: string, env: Env, place: string): Promise<string> {
  const { text, unset } = isCommand(value)
    ? { text: await outputOf(value.slice(1), env, place) }
    : interpolate(value, env);
  if (unset) throw new UserError(`${place} needs the environment variable ${unset}, which is not set.`);
  return checkedForHeader(text, place);
}

export function checkedForHeader(text: string, place: string): string {
  if (/[^\t\x20-\x7e\xa1-\xff]/.test(text))
    throw new UserError(`${place} holds a line break or another character that cannot be sent in a header.`);
  return text;
}
