// The rules that were allowed "always", by project. They are kept in the user's folder, which no repository can write.
import { join } from "node:path";
import * as Type from "@sinclair/typebox";
import { UserError } from "../../../events/common/errors.ts";
import { readConfig } from "../../../tools/files/local.ts";
import { realPath } from "../../../tools/files/paths.ts";
import { projectOf } from "../../../tools/files/worktree-paths.ts";
import { ruleProblem } from "../../../tools/permissions/rules.ts";

const RulesFile = Type.Record(Type.String(), Type.Array(Type.String()));

const fileIn = (agentDir: string): string => join(agentDir, "allowed.json");

/** Read anew each time, so that what one session allows or removes holds in the others. */
export function allowedInProject(agentDir: string, cwd: string): string[] {
  const rules = readConfig(fileIn(agentDir), RulesFile)?.[projectOf(realPath(cwd))] ?? [];
  const problem = rules.map(ruleProblem).find(Boolean);
  if (problem) throw new UserError(`${fileIn(agentDir)}: ${problem}.`);
  return rules;
}

export async function changeAllowedInProject(
  agentDir: string,
  cwd: string,
  change: (rules: string[]) => string[],
): Promise<void> {
  const { editConfig } = await import("./edit-config.ts");
  const project = projectOf(realPath(cwd));
  await editConfig(fileIn(agentDir), RulesFile, (saved) => {
    const rules = [...new Set(change(saved[project] ?? []))];
    return [{ path: [project], value: rules.length > 0 ? rules : undefined }];
  });
}
