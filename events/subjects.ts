import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { oneOf } from "./schema.ts";

const Optional = Type.Optional;
const Names = Optional(Type.Array(Type.String()));

/**
 * What any call of a tool can do to the world.
 * - `read` changes nothing, so it may run again after a crash.
 * - `write` changes the files that it names.
 * - `any` may do anything.
 */
export const ToolAccess = oneOf("read", "write", "any");
export type ToolAccess = Static<typeof ToolAccess>;

/** What one call is about, as its tool declares it.
 * Paths are as the call wrote them. A command may touch any file, unless both lists are there and empty. */
export const Subjects = Type.Object({
  reads: Names,
  writes: Names,
  urls: Names,
  command: Optional(Type.String()),
  /** Where the command runs, if not in the working directory. */
  folder: Optional(Type.String()),
  /** Set where the command shows it plainly: it changes nothing, or it changes files. */
  effect: Optional(oneOf("looks", "changes")),
});
export type Subjects = Static<typeof Subjects>;

export interface Traits {
  access: ToolAccess;
  subjects?: Subjects;
}

/** Whether a call may itself change something. One that declares no subjects may, unless its tool only reads. */
export function mayChange({ access, subjects }: Traits): boolean {
  if (access === "read" || !subjects) return access !== "read";
  return subjects.effect !== "looks" && (subjects.command !== undefined || Boolean(subjects.writes?.length));
}
