import { resolve } from "node:path";
import type { Reach } from "../../events/guards.ts";
import { absolutePath, realPath } from "../files/paths.ts";
import { matchesHost } from "./hosts.ts";
import { isLiteralPath, pathTest } from "./path-pattern.ts";
import { parseRule, type Rule, type Rules } from "./rules.ts";
import type { Subject } from "./subject.ts";
import { matchesCommand, matchesWildcards, piecesOf } from "./wildcards.ts";

export interface Ruling {
  verdict: "allow" | "ask" | "deny";
  /** How far it reaches without an `allow` rule of the user's. */
  unapproved: Reach;
  rule?: Rule;
  /** The rule may or may not apply: that shows only when the command runs. */
  isUncertain?: boolean;
}

type Layer = Record<keyof Rules, Rule[]>;

function isExact({ tool, pattern }: Rule): boolean {
  if (pattern === undefined) return !tool.includes("*");
  return tool === "bash" || tool === "fetch" ? piecesOf(pattern).length === 1 : isLiteralPath(pattern);
}

/** The user's rules, then the project's, as they bear on the calls of one tool. */
export class RuleBook {
  readonly #layers: Layer[];
  readonly #cwd: string;
  readonly #tool: string;
  readonly #pathTests = new Map<string, (path: string) => boolean>();

  constructor(layers: readonly Rules[], cwd: string, tool: string) {
    this.#layers = layers.map(({ allow = [], ask = [], deny = [] }) => ({
      allow: allow.map(parseRule),
      ask: ask.map(parseRule),
      deny: deny.map(parseRule),
    }));
    this.#cwd = resolve(cwd);
    this.#tool = tool.toLowerCase();
  }

  /** `realOf` may be given by a caller that knows the real paths already. */
  rule(subject: Subject, realOf: (path: string) => string = realPath): Ruling {
    const allowing = this.#layers.map(({ allow }) => allow.filter((rule) => this.#allows(rule, subject, realOf)));
    const unapproved = allowing[0]?.length ? "looks" : this.#riskOf(subject);
    for (const { deny } of this.#layers) {
      const rule = deny.find((candidate) => this.#restricts(candidate, subject, realOf));
      if (rule) return { verdict: "deny", rule, unapproved };
    }
    for (const [depth, { ask, deny }] of this.#layers.entries()) {
      // A layer can make exceptions to its own rules and to later ones, never to earlier ones.
      const exceptions = allowing.slice(0, depth + 1).flat();
      // A mere `cd` or `timeout` is asked about only by a rule that names it.
      const stands = (rule: Rule): boolean =>
        !(subject.isAside && rule.pattern === undefined) &&
        !exceptions.some((exception) => this.#isNarrower(exception, rule));
      const rule = ask.find((candidate) => this.#restricts(candidate, subject, realOf) && stands(candidate));
      if (rule) return { verdict: "ask", rule, unapproved };
      const possible = [...deny, ...ask].find((candidate) => this.#mayRestrict(candidate, subject));
      if (possible && !exceptions.some((exception) => exception.pattern && isExact(exception)))
        return { verdict: "ask", rule: possible, isUncertain: true, unapproved };
    }
    return { verdict: "allow", unapproved };
  }

  /** An address can carry data away, and a search can show a file that a rule hides, though neither changes anything. */
  #riskOf(subject: Subject): Reach {
    const hidesFiles = ({ ask, deny }: Layer): boolean => [...ask, ...deny].some(({ tool }) => tool === "read");
    const mayReveal = subject.kind === "bash" && subject.readsUnnamed && this.#layers.some(hidesFiles);
    return subject.kind === "fetch" || mayReveal ? "anything" : subject.reach;
  }

  /** Whether the user allowed this very command line, whatever its parts. */
  allowsVerbatim(command: string): boolean {
    const isThis = (rule: Rule): boolean => isExact(rule) && matchesWildcards(rule.pattern ?? "", command.trim());
    return this.#layers[0]?.allow.some((rule) => rule.tool === "bash" && isThis(rule)) ?? false;
  }

  #pathTest(pattern: string, restricts: boolean): (path: string) => boolean {
    const key = `${restricts} ${pattern}`;
    const test = this.#pathTests.get(key) ?? pathTest(pattern, this.#cwd, restricts);
    this.#pathTests.set(key, test);
    return test;
  }

  #allows({ tool, pattern }: Rule, subject: Subject, realOf: (path: string) => string): boolean {
    if (pattern === undefined) return matchesWildcards(tool, this.#tool) || tool === subject.kind;
    if (subject.kind === "tool" || tool !== subject.kind) return false;
    if (subject.kind === "bash") return matchesCommand(pattern, subject.text);
    if (subject.kind === "fetch") return matchesHost(pattern, subject.text);
    return subject.paths?.map(realOf).every(this.#pathTest(pattern, false)) ?? false;
  }

  #restricts({ tool, pattern }: Rule, subject: Subject, realOf: (path: string) => string): boolean {
    if (subject.kind === "tool") return pattern === undefined && matchesWildcards(tool, this.#tool);
    if (pattern === undefined)
      return (
        (subject.kind === "bash" || !subject.isAside) && (tool === subject.kind || matchesWildcards(tool, this.#tool))
      );
    if (tool !== subject.kind) return false;
    if (subject.kind === "bash")
      return [subject.text, ...subject.readings].some((text) => matchesCommand(pattern, text));
    if (subject.kind === "fetch") return matchesHost(pattern, subject.text);
    const test = this.#pathTest(pattern, true);
    return subject.paths?.some((path) => test(path) || (realOf(path) !== path && test(realOf(path)))) ?? false;
  }

  #mayRestrict({ tool, pattern }: Rule, subject: Subject): boolean {
    if (pattern === undefined || subject.kind === "tool" || subject.kind === "fetch" || tool !== subject.kind)
      return false;
    if (subject.kind !== "bash") return subject.paths === undefined;
    const [opening = "", ...rest] = piecesOf(pattern);
    const mayBecome = (start: string): boolean =>
      opening.startsWith(start) || (rest.length > 0 && opening !== "" && start.startsWith(opening));
    return subject.knownStarts?.some(mayBecome) ?? false;
  }

  /** Whether an `allow` rule is an exception to an `ask` rule that matches the same thing. */
  #isNarrower(allow: Rule, ask: Rule): boolean {
    if (ask.pattern === undefined)
      return (
        allow.pattern !== undefined ||
        (allow.tool === ask.tool ? isExact(allow) : matchesWildcards(ask.tool, allow.tool))
      );
    if (allow.pattern === undefined) return false;
    if (allow.tool === "bash")
      return isExact(allow) || (allow.pattern !== ask.pattern && matchesCommand(ask.pattern, allow.pattern));
    if (allow.tool === "fetch") return isExact(allow) && matchesHost(ask.pattern, allow.pattern);
    if (allow.pattern === ask.pattern) return isExact(allow);
    const sample = absolutePath(this.#cwd, allow.pattern.replace(/\\(.)/g, "$1"));
    return this.#pathTest(ask.pattern, true)(sample);
  }
}
