// The git worktrees in which sessions work apart.
export { findWorktree, listWorktrees, mergeWorktree, removeWorktree, unmergedWork, type Worktree } from "./manage.ts";
export { type OpenedWorktree, openWorktree } from "./open.ts";
