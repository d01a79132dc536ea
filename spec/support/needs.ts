import { inject, TestRunner } from "vitest";
import type { Program } from "./find-programs.ts";

/** Empty where the program is missing or does not work. */
export const pathOfProgram = (program: Program) => inject("programs")[program]!;

/** Skips the running test where the program is missing. */
export function needs(program: Program) {
  if (!pathOfProgram(program)) TestRunner.getCurrentTest()?.context.skip(`needs ${program}`);
}
