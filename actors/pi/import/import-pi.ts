import { mkdirSync, readdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { messageOf, UserError } from "../../../events/common/errors.ts";
import { JsonObject } from "../../../events/schema.ts";
import { readConfig, statOf } from "../../../tools/files/local.ts";
import { expandHome, isInside, realPath } from "../../../tools/files/paths.ts";
import { logsIn, type SessionStore } from "../../archive/index.ts";
import { PRIVATE_FOLDER, RESOURCE_KINDS } from "../../sdk/index.ts";
import { CONFIG_FILES, importConfig } from "./config.ts";
import { importFiles } from "./files.ts";
import type { Route } from "./report.ts";
import { importSessions } from "./sessions.ts";

const LEFT_BEHIND: [RegExp, string][] = [
  [/^(mcp-auth|oauth)\.json/, "sign-ins cannot be shared with Pi. Sign in again here"],
  [/^(bin|tmp|install|cache|crashes\.json|models-store\.json)$|\.(log|lock)(\.\d+)?$/, "only Pi has a use for it"],
];
const LANDMARKS = [...CONFIG_FILES.keys(), ...RESOURCE_KINDS, "sessions", "AGENTS.md"];

function realPlace(path: string): string {
  return statOf(path) ? realPath(path) : join(realPlace(dirname(path)), basename(path));
}

function checkRoute({ from, to }: Route, store: SessionStore): void {
  if (!statOf(from)?.isDirectory()) throw new UserError(`${from} is not a folder. Name Pi's agent directory.`);
  if (!LANDMARKS.some((name) => statOf(join(from, name))))
    throw new UserError(`${from} is not a Pi agent directory: it has no settings, keys, resources or sessions.`);
  if (isInside(from, to) || isInside(to, from) || isInside(from, realPlace(store.root)))
    throw new UserError(`${from} overlaps with where reprise keeps its files, and an import never changes its source.`);
}

/** The folder that Pi's settings name for sessions. A relative one differs from project to project. */
function chosenSessionDir({ from, report }: Route): string | undefined {
  const { sessionDir } = readConfig(join(from, "settings.json"), JsonObject) ?? {};
  if (typeof sessionDir !== "string") return undefined;
  if (isAbsolute(expandHome(sessionDir))) return expandHome(sessionDir);
  report.skipped(`the sessions in each project's ${sessionDir}`, "open one with --session");
  return undefined;
}

/** Brings a Pi agent directory over. It changes nothing there and replaces nothing here, so it can be run again. */
export async function importPi(
  given: Route,
  store: SessionStore,
  env: NodeJS.ProcessEnv,
  credentialsIn: (agentDir: string) => Promise<readonly string[]>,
): Promise<void> {
  // `~/.pi` is an easy slip for `~/.pi/agent`.
  const from = statOf(join(given.from, "agent"))?.isDirectory() ? join(given.from, "agent") : given.from;
  const route = { ...given, from: realPlace(from), to: realPlace(given.to) };
  const attempt = async <Result>(step: () => Result | Promise<Result>): Promise<Result | undefined> => {
    try {
      return await step();
    } catch (error) {
      route.report.failed(messageOf(error));
      return undefined;
    }
  };
  checkRoute(route, store);
  mkdirSync(route.to, { recursive: true, mode: PRIVATE_FOLDER });

  for (const [name, kind] of CONFIG_FILES) {
    if (isInside(route.from, realPath(join(route.to, name)))) route.report.skipped(name, "reprise's is a link to it");
    else await attempt(() => importConfig(name, kind, route));
  }
  const sessionDirs = [join(route.from, "sessions"), route.from];
  const chosen = await attempt(() => chosenSessionDir(route)).then((dir) => dir ?? env.PI_CODING_AGENT_SESSION_DIR);
  if (chosen) sessionDirs.push(realPlace(expandHome(chosen)));
  for (const name of readdirSync(route.from).sort()) {
    if (CONFIG_FILES.has(name) || sessionDirs.includes(join(route.from, name)) || name.endsWith(".jsonl")) continue;
    const why = LEFT_BEHIND.find(([pattern]) => pattern.test(name))?.[1];
    if (why) route.report.skipped(name, why);
    else await attempt(() => importFiles(name, route));
  }

  // Pi's own files name every credential that its sessions may hold, also those that stayed behind.
  const lists = [route.from, route.to].map((agentDir) => credentialsIn(agentDir).catch(() => []));
  const secrets = [...new Set((await Promise.all(lists)).flat())];
  const paths = sessionDirs.flatMap((root) => [
    ...logsIn({ root, isFlat: true }),
    ...(root === route.from ? [] : logsIn({ root, isFlat: false })),
  ]);
  await importSessions([...new Set(paths)], { store, secrets, report: route.report });
}
