import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as Type from "@sinclair/typebox";
import { readConfig } from "../../../tools/files/local.ts";
import { ancestorsOf, realPath } from "../../../tools/files/paths.ts";
import { projectOf } from "../../../tools/files/worktree-paths.ts";
import { projectDirOf, projectSharedSkillsDirs } from "./paths.ts";
import { readUserSettings } from "./settings.ts";

/** Decisions by the real path of a folder. Each holds for the folders below it too. */
export const TrustFile = Type.Record(Type.String(), Type.Union([Type.Boolean(), Type.Null()]));

const PROTECTED = [
  "settings.json",
  "mcp.json",
  "extensions",
  "skills",
  "prompts",
  "themes",
  "SYSTEM.md",
  "APPEND_SYSTEM.md",
];

export interface TrustAnswer {
  trusted: boolean;
  /** Saves the answer for this folder, or for the one above it. Otherwise it holds for this process. */
  remember?: "folder" | "parent";
}

/** Is given the protected paths. `undefined` leaves the matter open. */
export type TrustQuestion = (what: string[]) => Promise<TrustAnswer | undefined>;

export interface TrustRequest {
  agentDir: string;
  cwd: string;
  /** `--approve` or `--no-approve`. */
  approve?: boolean;
  /** The user's own extensions, which come before a saved decision. */
  decide?: TrustQuestion;
  /** A person, who is asked last. */
  ask?: TrustQuestion;
}

export interface Trust {
  /** False too where there was nothing to ask about, so files that appear later do not load unasked. */
  trusted: boolean;
  /** The protected paths that do not load. */
  skipped: string[];
}

/** What this project has that loads only once it is trusted. */
export function protectedPaths(cwd: string, agentDir: string): string[] {
  const dir = projectDirOf(cwd, agentDir);
  const own = dir && existsSync(dir) ? PROTECTED.map((name) => join(dir, name)).filter((path) => existsSync(path)) : [];
  return [...own, ...projectSharedSkillsDirs(cwd)];
}

export async function resolveTrust({ agentDir, cwd, approve, decide, ask }: TrustRequest): Promise<Trust> {
  const what = protectedPaths(cwd, agentDir);
  const answerOf = async (question: TrustQuestion | undefined): Promise<boolean | undefined> => {
    const answer = what.length > 0 ? await question?.(what) : undefined;
    if (answer?.remember) await saveTrust(agentDir, cwd, answer.trusted, answer.remember);
    return answer?.trusted;
  };
  const byDefault = async (): Promise<boolean> => {
    const fallback = readUserSettings(agentDir).defaultProjectTrust ?? "ask";
    return fallback === "ask" ? ((await answerOf(ask)) ?? false) : fallback === "always";
  };
  const trusted = approve ?? (await answerOf(decide)) ?? savedTrust(agentDir, cwd)?.trusted ?? (await byDefault());
  return { trusted, skipped: trusted ? [] : what };
}

/** The saved decision of the nearest folder that has one. */
function savedTrust(agentDir: string, cwd: string): { folder: string; trusted: boolean } | undefined {
  const decisions = readConfig(join(agentDir, "trust.json"), TrustFile);
  const folder = decisions && ancestorsOf(projectOf(realPath(cwd))).find((dir) => typeof decisions[dir] === "boolean");
  return folder ? { folder, trusted: decisions[folder] === true } : undefined;
}

/** Saves a decision, or forgets it when `trusted` is `undefined`. */
export async function saveTrust(
  agentDir: string,
  cwd: string,
  trusted: boolean | undefined,
  where: "folder" | "parent" = "folder",
): Promise<void> {
  const folder = projectOf(realPath(cwd));
  const own = { path: [folder], value: where === "folder" ? trusted : undefined };
  const edits = where === "folder" ? [own] : [own, { path: [dirname(folder)], value: trusted }];
  const { editConfig } = await import("./edit-config.ts");
  await editConfig(join(agentDir, "trust.json"), TrustFile, () => edits);
}

/** One line for the user about what an untrusted project was not allowed to load. */
export function skippedNotice({ skipped }: Trust): string | undefined {
  if (skipped.length === 0) return undefined;
  return `This project is not trusted, so these were skipped: ${skipped.join(", ")}. Use --approve or /trust to load them.`;
}
