/** Folders such as `app/(shop)` are common, so parentheses are plain characters unless they hold alternatives. */
export function plainParentheses(glob: string): string {
  return glob.replace(/\\.|\([^()]*\|[^()]*\)|[()]/gs, (found) => (found.length === 1 ? `\\${found}` : found));
}
