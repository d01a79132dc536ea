import { basename, dirname } from "node:path";
import type { Agent } from "../../actors/sdk/index.ts";
import manifest from "../../package.json" with { type: "json" };
import type { Component } from "./text/component.ts";
import { inertLine } from "./text/inert.ts";
import { truncate } from "./text/row.ts";
import { theme } from "./theme/theme.ts";
import { shortPath } from "./transcript/format.ts";
import { type Hint, hintRows } from "./widgets/chrome.ts";
import { factRows } from "./widgets/facts.ts";

const HINTS: Hint[] = [
  [{ written: "/" }, "commands"],
  [{ written: "@" }, "files"],
  [{ written: "!" }, "shell"],
  ["app.interrupt", "abort"],
  [{ written: "/help" }, "more"],
];

function extensionName(path: string): string {
  const name = basename(path).replace(/\.[cm]?[jt]s$/, "");
  return ["index", "src", "dist"].includes(name) ? extensionName(dirname(path)) : name;
}

/** What a transcript opens with: the version, the first keys to know, and what has been loaded. */
export function welcome(agent: Agent): Component | undefined {
  const { quietStartup } = agent.settings.current;
  if (quietStartup === true) return undefined;
  const { contextFiles, skills, templates, extensionPaths } = agent.resources;
  const loaded = Object.entries({
    Context: contextFiles.map(({ path }) => shortPath(path, agent.cwd)),
    Skills: skills.map(({ name }) => name),
    Templates: templates.map(({ name }) => `/${name}`),
    Extensions: extensionPaths.map(({ path }) => extensionName(path)),
  }).flatMap(([kind, names]) =>
    names.length > 0 && !quietStartup ? [[kind, inertLine(names.join(", "))] as const] : [],
  );
  return {
    render: (width): string[] => [
      "",
      truncate(`${theme.bold(theme.fg("accent", "reprise"))} ${theme.fg("dim", manifest.version)}`, width),
      ...hintRows(HINTS, width + 1, 4).map((row) => row.slice(1)),
      ...(loaded.length > 0 ? ["", ...factRows(loaded, width)] : []),
    ],
  };
}
