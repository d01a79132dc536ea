import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { visibleWidth } from "../../cli/tui/text/width.ts";
import { type FooterFacts, footerRows } from "../../cli/tui/transcript/footer.ts";
import { gitBranch } from "../../cli/tui/transcript/git-branch.ts";
import { NO_USAGE } from "../../events/content.ts";
import { bare } from "./support.ts";

const facts: FooterFacts = {
  cwd: join(homedir(), "code/shop"),
  branch: "main",
  sessionName: "fix\x1b]0;x\x07 cart",
  model: { id: "claude-sonnet-4-5", reasoning: true },
  thinkingLevel: "high",
  usage: { ...NO_USAGE, input: 1000, output: 812, cacheRead: 9000, cost: { ...NO_USAGE.cost, total: 0.042 } },
  contextUsage: { percent: 22.4, contextWindow: 200_000 },
  doing: "turn 4 › 2 tools running",
  jobs: 2,
};

test("the footer says where the session is, what it does and what it has used", () => {
  expect(bare(footerRows(facts, 80)).map((row) => row.trim().split(/ {3,}/))).toEqual([
    ["~/code/shop (main) · fix cart", "2 jobs  turn 4 › 2 tools running"],
    ["↑10k ↓812  cache 90%  $0.042  22%/200k", "claude-sonnet-4-5 · high"],
  ]);
});

test("at any width it fits, and down to 20 columns it keeps the model", () => {
  for (let width = 1; width <= 120; width++) {
    const rows = bare(footerRows({ ...facts, cwd: "/日本語/のフォルダ/very/deep/down" }, width));
    expect(Math.max(...rows.map(visibleWidth))).toBeLessThanOrEqual(width);
    if (width >= 20) expect(rows[1]).toContain("claude-sonnet-4-5");
  }
});

test("the branch is found from a subfolder, in a worktree and on a detached head", () => {
  const root = mkdtempSync(join(tmpdir(), "reprise-branch-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const folder of ["repo/.git/worktrees/w", "repo/src", "w"]) mkdirSync(join(root, folder), { recursive: true });
  writeFileSync(join(root, "repo/.git/HEAD"), "ref: refs/heads/fix/cart\n");
  writeFileSync(join(root, "repo/.git/worktrees/w/HEAD"), "0123456789abcdef\n");
  writeFileSync(join(root, "w/.git"), "gitdir: ../repo/.git/worktrees/w\r\n");
  expect(["repo/src", "w"].map((folder) => gitBranch(join(root, folder)))).toEqual(["fix/cart", "0123456"]);
});
