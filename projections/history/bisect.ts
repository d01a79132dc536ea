import type { Step } from "./steps.ts";

export type Verdict = "passes" | "fails" | "skipped";

/**
 * The step after which a test first fails, given that it passes before the first and fails after the last. Where steps
 * next to it were skipped, it is any of several. `left` is about how many more tests are needed.
 */
export async function bisect(
  steps: readonly Step[],
  test: (step: Step, left: number) => Promise<Verdict>,
): Promise<Step[]> {
  let suspects = [...steps];
  const skipped = new Set<Step>();
  for (;;) {
    const untested = suspects.slice(0, -1).filter((step) => !skipped.has(step));
    const middle = untested[(untested.length - 1) >> 1];
    if (!middle) return suspects;
    const verdict = await test(middle, Math.floor(Math.log2(untested.length)));
    const after = suspects.indexOf(middle) + 1;
    if (verdict === "skipped") skipped.add(middle);
    else suspects = verdict === "passes" ? suspects.slice(after) : suspects.slice(0, after);
  }
}
