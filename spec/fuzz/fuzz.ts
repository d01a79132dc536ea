// Texts made of a grammar's own fragments reach far more of a parser than random characters do.
//
//   FUZZ_RUNS=20000 FUZZ_SEED=7 npx vitest run spec/fuzz
import fc from "fast-check";
import { test } from "vitest";
import { UserError } from "../../events/common/errors.ts";

export const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 150) };

/** Enough to overflow a stack. With FUZZ_FLOOD=1000000, time in the square of the input also meets the timeout. */
const FLOOD_CHARS = Number(process.env.FUZZ_FLOOD ?? 30_000);

const AWKWARD = ["a", " ", "\n", "é", "日", "😀"];

export function textsOf(fragments: readonly string[]) {
  const piece = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...fragments, ...AWKWARD) },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 3 }) },
  );
  return fc.array(piece, { maxLength: 40, size: "max" }).map((pieces) => pieces.join(""));
}

export function piecesOf<Whole extends string | Buffer>(whole: Whole, size: number) {
  return Array.from({ length: Math.ceil(whole.length / size) }, (_, nth) =>
    whole.slice(nth * size, (nth + 1) * size),
  ) as Whole[];
}

/** The result, or nothing for input that is refused in words meant for the user. */
export async function unlessRefused<Result>(parse: () => Result | Promise<Result>) {
  try {
    return await parse();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Checks random texts of the fragments, and then a flood of each. `size` is a width, or the length of a read. */
export function fuzz(
  title: string,
  fragments: readonly string[],
  check: (text: string, size: number) => unknown,
  openings: readonly string[] = [""],
) {
  test(title, { timeout: 30_000 + 20 * RUNS.numRuns }, () =>
    fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...openings),
        textsOf(fragments),
        fc.integer({ min: 2, max: 60 }),
        async (opening, text, size) => void (await check(opening + text, size)),
      ),
      RUNS,
    ),
  );
  test(`${title}, in a flood`, { timeout: 300_000 }, async () => {
    for (const opening of openings) {
      for (const fragment of [...fragments, " ", "\n"]) {
        await check(`${opening}${fragment.repeat(FLOOD_CHARS / fragment.length)}\0`, 1000);
      }
    }
  });
}
