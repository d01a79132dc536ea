import type { AgentOptions } from "../actors/sdk/index.ts";
import type { Arguments } from "./arguments.ts";

/** What a file in `modes/` exports. `--mode` names it, but for `print` and `terminal`, which are both `text`. */
export interface Mode {
  /** Resolves with the exit code, once all output is written. */
  run(options: AgentOptions, args: Arguments): Promise<number>;
}

const files = import.meta.glob<Mode>("./modes/*.ts");

export function loadMode(name: string): Promise<Mode> | undefined {
  return files[`./modes/${name}.ts`]?.();
}
