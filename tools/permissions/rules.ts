import { asToolName } from "../names.ts";

/** One layer of settings. */
export interface Rules {
  allow?: readonly string[];
  ask?: readonly string[];
  deny?: readonly string[];
}

export interface Rule {
  text: string;
  /** In lower case. It may hold `*`. */
  tool: string;
  pattern?: string;
}

const SYNTAX = /^([\w*.-]+)(?:\((.*)\))?$/s;
const MAX_GLOB_LENGTH = 4096;
const TAKE_PATTERNS = ["bash", "read", "edit", "write", "fetch"];

/** Why some text is not a rule, if it is not. */
export function ruleProblem(text: string): string | undefined {
  const [, tool, pattern] = SYNTAX.exec(text.trim()) ?? [];
  const rule = JSON.stringify(text);
  if (!tool) return `${rule} is not a rule. Write a tool's name, or name(pattern) as in "bash(git push *)"`;
  if (pattern === undefined) return undefined;
  if (pattern.trim() === "") return `${rule} has an empty pattern. Write "${tool}" to mean every call`;
  if (pattern.length > MAX_GLOB_LENGTH && tool.toLowerCase() !== "bash")
    return `A rule for ${tool} has a pattern of more than ${MAX_GLOB_LENGTH} characters`;
  if (tool.toLowerCase() === "fetch" && !/^([\p{L}\d*._-]+|\[[\da-f:]+\])(:\d+)?$/iu.test(pattern.trim()))
    return `${rule} must name a domain alone, as in "fetch(example.com)"`;
  if (TAKE_PATTERNS.includes(tool.toLowerCase())) return undefined;
  return `${rule} has a pattern, which only ${TAKE_PATTERNS.join(", ")} can have. read(…) covers grep, find and ls`;
}

/** Throws for a bad rule, since skipping it could let through what it was meant to stop. */
export function parseRule(text: string): Rule {
  const problem = ruleProblem(text);
  if (problem) throw new Error(problem);
  // A command that was copied from a web page has no-break spaces, and would match nothing.
  const spaced = /^\s*bash\(/i.test(text) ? text.replaceAll("\u00a0", " ") : text;
  const [, name = "", given] = SYNTAX.exec(spaced.trim()) ?? [];
  const [tool, pattern] = [asToolName(name.toLowerCase()), given?.trim()];
  return {
    text,
    // Either tool can do the other's work.
    tool: tool === "write" ? "edit" : tool,
    pattern: tool === "bash" && pattern === "*" ? undefined : pattern,
  };
}
