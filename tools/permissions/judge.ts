import type { Reach } from "../../events/guards.ts";
import { createBuiltinTools } from "../builtin.ts";
import { type HiddenTest, realPath } from "../files/paths.ts";
import type { Subjects, Tool } from "../tool.ts";
import { clipLine } from "../truncate.ts";
import { RuleBook, type Ruling } from "./rule-book.ts";
import type { Rules } from "./rules.ts";
import type { Subject } from "./subject.ts";
import { guessedSubjects, type Place, subjectsOfCall } from "./subjects-of-call.ts";
import { exactRule, widerRule } from "./suggestions.ts";

export interface Call extends Place {
  /** With only a name, it is judged as the built-in tool of that name. */
  tool: Pick<Tool, "name" | "access" | "subjects" | "annotations">;
  args: Record<string, unknown>;
  /** The user's rules first. Later layers can only tighten them. */
  rules: readonly Rules[];
  /** Makes `ask` the verdict on whatever may change something, unless an `allow` rule covers it. */
  askBeforeChanges?: boolean;
  /** What the tool declares of the call, if the caller has asked it already. */
  subjects?: Subjects;
  /** The most that runs unasked in the session's mode. It shapes the question, and not the verdict. */
  unasked?: Reach;
}

export interface Judgement {
  verdict: Ruling["verdict"];
  reason: string;
  /** The most that the call can do. */
  reach: Reach;
  /** The same, of the parts that no `allow` rule covers. */
  unapproved: Reach;
  /** Only if there is something to ask. */
  preview?: string;
  /** The `allow` rules under which this very call is not asked about. */
  rules: string[];
  /** The same for calls like it, where a sensible prefix or folder exists. */
  widerRules?: string[];
}

interface Judged {
  subject: Subject;
  ruling: Ruling;
}

const REACHES: Reach[] = ["looks", "edits", "anything"];
const MAX_QUOTED_LENGTH = 200;
const VERBS = { tool: "Calling", bash: "Running", read: "Reading", edit: "Changing", fetch: "Fetching" };

const farthest = (reaches: Reach[]): Reach => REACHES.findLast((reach) => reaches.includes(reach)) ?? "looks";

function explain({ subject, ruling: { verdict, rule, isUncertain } }: Judged): string {
  const action = `${VERBS[subject.kind]} \`${clipLine(subject.text, MAX_QUOTED_LENGTH)}\``;
  if (!rule) return `${action} needs approval.`;
  if (isUncertain)
    return `${action} needs approval: it cannot be checked against the rule ${rule.text} before it runs.`;
  return `${action} ${verdict === "deny" ? "is denied" : "needs approval"} by the rule ${rule.text}.`;
}

async function declaredBy({ tool, args, cwd }: Call): Promise<Subjects | undefined> {
  const declaring = tool.subjects ? tool : createBuiltinTools({ cwd }).find(({ name }) => name === tool.name);
  return declaring?.subjects?.(args, cwd);
}

export async function judgeCall(call: Call): Promise<Judgement> {
  const { tool, args, cwd, askBeforeChanges, unasked = askBeforeChanges ? "looks" : "anything" } = call;
  const declared = call.subjects ?? (await declaredBy(call));
  const command = declared?.command;
  const subjects = await subjectsOfCall(tool, declared ?? {}, call);
  if (!declared) subjects.push(...guessedSubjects(tool, args, cwd));
  const judgeBy = (layers: readonly Rules[]): Judged[] => {
    const book = new RuleBook(layers, cwd, tool.name);
    const judged = subjects.map((subject) => ({ subject, ruling: book.rule(subject) }));
    return command && book.allowsVerbatim(command) ? judged.filter(({ ruling }) => ruling.verdict === "deny") : judged;
  };
  const isAsked = ({ ruling }: Judged): boolean =>
    ruling.verdict === "ask" || REACHES.indexOf(ruling.unapproved) > REACHES.indexOf(unasked);

  const judged = judgeBy(call.rules);
  const reaches = {
    reach: farthest(subjects.map(({ reach }) => reach)),
    unapproved: farthest(judged.map(({ ruling }) => ruling.unapproved)),
  };
  const denied = judged.find(({ ruling }) => ruling.verdict === "deny");
  if (denied) return { verdict: "deny", reason: explain(denied), rules: [], ...reaches };
  const asked = judged.filter(isAsked);
  if (asked.length === 0) return { verdict: "allow", reason: "No rule stands against it.", rules: [], ...reaches };

  const suggested = (ruleFor: (subject: Subject) => string | undefined): string[] => [
    ...new Set(asked.flatMap(({ subject }) => ruleFor(subject) ?? [])),
  ];
  const rules = suggested((subject) => exactRule(subject, cwd, command));
  const wider = suggested((subject) => widerRule(subject, cwd) ?? exactRule(subject, cwd, command));
  const [own = {}, ...later] = call.rules;
  // A prefix is no exception to an `ask` rule that is as narrow, and must then not be offered.
  const isWiderOfUse =
    wider.some((rule) => !rules.includes(rule)) &&
    !judgeBy([{ ...own, allow: [...(own.allow ?? []), ...wider] }, ...later]).some(isAsked);
  return {
    verdict: askBeforeChanges || asked.some(({ ruling }) => ruling.verdict === "ask") ? "ask" : "allow",
    reason: [...new Set(asked.map(explain))].slice(0, 3).join(" "),
    preview: await (await import("./preview.ts")).previewOf(declared ?? {}, args, cwd),
    rules,
    ...(isWiderOfUse && { widerRules: wider }),
    ...reaches,
  };
}

/** What `grep` and `find` leave out: whatever `read` would not show without asking, unless it was just asked about. */
export function hiddenPathsOf(rules: readonly Rules[], cwd: string): HiddenTest {
  const book = new RuleBook(rules, cwd, "read");
  return (root) => {
    const realRoot = realPath(root);
    // A search follows no links below its root.
    const realOf = (path: string): string => realRoot + path.slice(root.length);
    const rulingOn = (path: string): Ruling =>
      book.rule({ kind: "read", text: path, paths: [path], reach: "looks" }, realOf);
    const approved = rulingOn(root).rule;
    return (path) => {
      const { verdict, rule } = rulingOn(path);
      return verdict === "deny" || (verdict === "ask" && rule !== approved);
    };
  };
}
