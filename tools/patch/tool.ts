import * as Type from "@sinclair/typebox";
import type { ModelSpec } from "../../events/model.ts";
import type { SeenFiles } from "../files/seen.ts";
import type { Subjects, Tool } from "../tool.ts";

const parameters = Type.Object({ input: Type.String({ minLength: 1 }) });

/** OpenAI documents the tool for GPT-5.1 and later, on the Responses API. */
export function isTrainedOnPatches(model: ModelSpec | undefined): boolean {
  const version = /(?:^|[/.])gpt-(\d(?:\.\d+)?)(?!\d)/.exec(model?.id ?? "")?.[1];
  return Number(version) >= 5.1 && model?.api.endsWith("responses") === true;
}

export function createPatchTool(cwd: string, options: { seen?: SeenFiles } = {}): Tool<typeof parameters> {
  return {
    name: "apply_patch",
    description: "Add, update, move or delete files by a patch, from *** Begin Patch to *** End Patch.",
    parameters,
    access: "write",
    async subjects({ input }): Promise<Subjects> {
      const { parsePatch, pathsOf } = await import("./parse.ts");
      try {
        return { writes: pathsOf(parsePatch(input)) };
      } catch {
        // The call will say what is wrong with the patch, and change nothing.
        return { writes: [] };
      }
    },
    execute: async ({ input }, context) => (await import("./patch.ts")).applyPatch(cwd, input, context, options.seen),
  };
}
