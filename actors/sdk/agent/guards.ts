// What protects a session stays with it: its permission mode, and the extensions that guard its calls.
import { UserError } from "../../../events/common/errors.ts";
import { type Guards, PERMISSION_MODES, type PermissionMode } from "../../../events/guards.ts";
import { isInside } from "../../../tools/files/paths.ts";
import type { HookSet } from "../../kernel/index.ts";
import { guardNameOf, type SourceInfo, shippedExtension } from "../../workspace/index.ts";
import type { Session } from "../session/session.ts";
import type { UserInterface } from "../ui.ts";
import type { Agent } from "./agent.ts";
import type { Succession } from "./plugins.ts";

function strictest(...modes: (PermissionMode | undefined)[]): PermissionMode {
  return PERMISSION_MODES.findLast((mode) => modes.includes(mode)) ?? "open";
}

/** The mode of a new session. A project's settings can only tighten the user's. */
export function usualMode({ options, settings }: Agent): PermissionMode {
  const [given, saved, project] = [options.settings, settings.user, settings.project].map(
    (layer) => layer?.permissions?.mode,
  );
  return strictest(options.permissions ?? strictest(given ?? saved, project), options.ask ? "ask" : "open");
}

/** Only `options.permissions`, at the start, loosens what a session has recorded. `before` is the last session's mode. */
function modeOnEntering(agent: Agent, reason: Succession, before?: PermissionMode): PermissionMode {
  const { options, session } = agent;
  const [recorded, usual] = [session.guards.mode, usualMode(agent)];
  if (reason === "reload" || reason === "fork") return recorded;
  if (reason === "new") return strictest(before, usual);
  if (reason === "startup" && options.permissions) return usual;
  // The plan of a session that is under way may have been accepted.
  const isUsualDue = session.state.branch.leafId === null || (recorded === "open" && usual !== "plan");
  return strictest(recorded, isUsualDue ? usual : undefined, options.permissions, options.ask ? "ask" : "open");
}

/** A log that may be somebody else's can tighten the guards, and cannot allow anything. */
export function guardsOnEntering(agent: Agent, reason: Succession, before?: PermissionMode): Guards {
  const { session, store, options } = agent;
  const mayBeForeign = (reason === "startup" && options.fork) || (session.path && !isInside(store.root, session.path));
  return {
    mode: modeOnEntering(agent, reason, before),
    extensions: guardNamesOf(agent),
    allowed: mayBeForeign && reason !== "reload" ? [] : session.guards.allowed,
  };
}

/** The extensions that a session needs, if those are others than it has. A log can name only shipped ones. */
export function extensionsFor(
  { guards }: Session,
  present: readonly SourceInfo[],
  lifted: readonly string[] = [],
): SourceInfo[] | undefined {
  const names = present.map(({ path }) => guardNameOf(path));
  const absent = guards.extensions.filter((name) => !names.includes(name) && !lifted.includes(name));
  const returning = absent.flatMap((name) => shippedExtension(name) ?? []);
  const kept = present.filter(({ path }) => !lifted.includes(guardNameOf(path)));
  return returning.length > 0 || kept.length < present.length ? [...returning, ...kept] : undefined;
}

/** The guards that the session has recorded, and those that are loaded now. */
export function guardNamesOf({ session, plugins, options: { withoutGuards: lifted = [] } }: Agent): string[] {
  const loaded = plugins.flatMap(({ extensions = [] }) => extensions.filter(({ isGuard }) => isGuard));
  const names = new Set([...session.guards.extensions, ...loaded.map(({ path }) => guardNameOf(path))]);
  return [...names].filter((name) => !lifted.includes(name));
}

export function missingGuards(
  { guards }: Session,
  { plugins, options: { withoutGuards: lifted = [] } }: Agent,
): string[] {
  const loaded = plugins.flatMap(({ extensions = [] }) => extensions.map(({ path }) => guardNameOf(path)));
  return guards.extensions.filter((name) => !loaded.includes(name) && !lifted.includes(name));
}

const absenceOf = (missing: string[]): string =>
  `This session was guarded by ${missing.join(" and ")}, which ${missing.length > 1 ? "are" : "is"} not loaded.`;

export function refusalFor(missing: string[]): UserError {
  const lifting = missing.map((name) => `--without-guard ${name}`).join(" ");
  return new UserError(`${absenceOf(missing)} Load it with -e, or go on unguarded with ${lifting}.`);
}

/** Lets no call run until the user agrees to go on without the guards. Reading the session needs no answer. */
export function holdCalls(session: Session, missing: string[], ui: UserInterface | undefined): void {
  const { message } = refusalFor(missing);
  const isLifted = (): boolean => !session.guards.extensions.some((name) => missing.includes(name));
  const beforeToolCall: HookSet["beforeToolCall"] = async ({ signal }) => {
    if (isLifted()) return undefined;
    const [no, yes] = ["No, stop", "Yes, go on unguarded"];
    const answer = ui && (await session.whileAsking(ui.select(`Go on?\n${absenceOf(missing)}`, [no, yes], { signal })));
    if (answer !== yes) return { block: true, stop: true, reason: message };
    session.setGuards({ extensions: session.guards.extensions.filter((name) => !missing.includes(name)) });
    return undefined;
  };
  session.addHooks({ name: "guards", beforeToolCall });
  session.notify("warning", `${absenceOf(missing)} No tool runs until you agree to go on without.`);
}
