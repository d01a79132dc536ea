// The git worktrees in which sessions work apart.
import { lazy } from "../../events/common/lazy.ts";

export { findWorktree, listWorktrees, mergeWorktree, removeWorktree, unmergedWork, type Worktree } from "./manage.ts";
export type { OpenedWorktree } from "./open.ts";

export const openWorktree = lazy(() => import("./open.ts"), "openWorktree");
