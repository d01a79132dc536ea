import { DEFAULT_POLICY } from "../../../events/default-policy.ts";
import type { ModelSpec } from "../../../events/model.ts";
import type { Policy } from "../../../events/policy.ts";
import type { ModelSource } from "../../../providers/contract.ts";
import type { ShellOptions } from "../../../tools/bash/tool.ts";
import type { Tool } from "../../../tools/tool.ts";
import { type Host, localFiles, memoryVersions, type Project, realClock } from "../../kernel/index.ts";

/** What a session takes from its surroundings. `Agent` fills it from settings and resources. */
export interface Environment extends Project {
  models: ModelSource;
  /** The session itself fills in `hooks`. */
  policy(model: ModelSpec | undefined): Policy;
  systemPrompt(tools: readonly Tool[], sections: readonly string[]): string;
  /** Which of the `known` tools are on, unless the session says otherwise. `added` are those that ask to be. */
  selectTools(known: readonly string[], added: readonly string[]): string[];
  /** Expands templates and skills. */
  expand(text: string): string;
  judge: Host["judge"];
  /** Keeps the rules of an approval that was answered with "always". */
  allowAlways(rules: string[]): Promise<void>;
  shell(): ShellOptions;
  resizesImages(): boolean;
}

/** Surroundings with no settings, resources or rules. */
export function bareEnvironment(given: Pick<Environment, "cwd" | "models"> & Partial<Environment>): Environment {
  return {
    clock: realClock,
    versions: memoryVersions(),
    files: localFiles(given.cwd),
    policy: () => DEFAULT_POLICY,
    systemPrompt: (_tools, sections) => sections.join("\n\n"),
    selectTools: (_known, added) => [...added],
    expand: (text) => text,
    judge: async () => ({ verdict: "allow", reason: "", rules: [] }),
    allowAlways: async (): Promise<void> => {},
    shell: () => ({}),
    resizesImages: () => true,
    ...given,
  };
}
