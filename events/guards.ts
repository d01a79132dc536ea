import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { oneOf } from "./schema.ts";

/** From the loosest to the strictest. */
export const PERMISSION_MODES = ["open", "edits", "ask", "plan"] as const;
export const PermissionMode = oneOf(...PERMISSION_MODES);
export type PermissionMode = Static<typeof PermissionMode>;

/** The most that a call can do: look, edit the project's files, or anything. */
export const Reach = oneOf("looks", "edits", "anything");
export type Reach = Static<typeof Reach>;

/** What protects a session. It belongs to the whole session and no branch, so that only the user lifts it. */
export const Guards = Type.Object({
  mode: PermissionMode,
  /** The extensions that must be loaded for the session to be safe. */
  extensions: Type.Array(Type.String()),
  /** The rules that the user allowed for this session alone. */
  allowed: Type.Array(Type.String()),
});
export type Guards = Static<typeof Guards>;

export const NO_GUARDS: Guards = { mode: "open", extensions: [], allowed: [] };
