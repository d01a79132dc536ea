import { existsSync } from "node:fs";
import { absolutePath, realPath, spellingsOf } from "../files/paths.ts";
import type { Subjects, Tool } from "../tool.ts";
import { literalPathPattern, pathTest } from "./path-pattern.ts";
import type { Subject } from "./subject.ts";

export interface Place {
  cwd: string;
  /** Paths that are not the project's own files even where they lie in it, such as the user's settings. */
  reserved?: readonly string[];
}

/** What is written here would later be run, or would loosen the rules. A `HEAD` makes its folder a repository. */
const NEVER_THE_PROJECTS = "**/{.git,.reprise,.pi,.agents,HEAD}";

function isProjectFile(path: string, { cwd, reserved = [] }: Place): boolean {
  const real = realPath(path);
  const isReserved = [
    NEVER_THE_PROJECTS,
    ...reserved.map((one) => literalPathPattern(cwd, absolutePath(cwd, one))),
  ].map((pattern) => pathTest(pattern, cwd, true));
  return pathTest("./", cwd, false)(real) && !isReserved.some((test) => test(real) || test(path));
}

/** Which spelling a tool takes depends on what exists when it runs. */
function pathsOf(text: string, cwd: string): string[] {
  const written = absolutePath(cwd, text);
  return [written, ...(existsSync(written) ? [] : spellingsOf(cwd, text).filter((path) => existsSync(path)))];
}

/** Of a tool that declares nothing, such as an MCP server's, rules that restrict still see the arguments named as paths. */
export function guessedSubjects({ annotations }: Pick<Tool, "annotations">, args: object, cwd: string): Subject[] {
  const kinds = annotations?.readOnlyHint === false ? (["read", "edit"] as const) : (["read"] as const);
  return Object.entries(args)
    .flatMap(([name, value]) => (/^((file_?)?paths?|file(s|_?name)?)$/i.test(name) ? value : []))
    .filter((text) => typeof text === "string")
    .flatMap((text) => kinds.map((kind) => ({ kind, text, paths: pathsOf(text, cwd), reach: "looks", isAside: true })));
}

/** What a tool declares of a call, as the parts that rules judge. */
export async function subjectsOfCall(
  { name, access }: Pick<Tool, "name" | "access">,
  { reads, writes, urls, command, folder, effect }: Subjects,
  place: Place,
): Promise<Subject[]> {
  const { cwd } = place;
  const parts: Subject[] = [
    ...(reads ?? []).map((text): Subject => ({ kind: "read", text, paths: pathsOf(text, cwd), reach: "looks" })),
    ...(writes ?? []).flatMap((text): Subject[] => {
      const paths = pathsOf(text, cwd);
      const reach = paths.every((path) => isProjectFile(path, place)) ? "edits" : "anything";
      // An edit tells what is in a file, and a write would replace what the model may not see.
      return [
        { kind: "edit", text, paths, reach },
        { kind: "read", text, paths, reach: "looks", isAside: true },
      ];
    }),
    ...(urls ?? []).map((text): Subject => ({ kind: "fetch", text, reach: "looks" })),
    ...(command ? (await import("./shell.ts")).subjectsOfShell(command, cwd, folder) : []),
  ];
  const looks = effect === "looks" || access === "read";
  const isAccountedFor = looks || parts.some(({ reach }) => reach !== "looks");
  if (command && !isAccountedFor) parts.push({ kind: "bash", text: command, readings: [], reach: "anything" });
  const isAside = !!command || (isAccountedFor && !!(reads ?? writes ?? urls));
  return [...parts, { kind: "tool", text: name, reach: looks || isAside ? "looks" : "anything", isAside }];
}
