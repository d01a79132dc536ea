import { plural } from "../../../events/common/wording.ts";
import type { CallItem } from "../../../projections/view/state.ts";
import { languageOfPath } from "../markdown/code.ts";
import { inert, inertLine } from "../text/inert.ts";
import { type Rows, stack } from "../text/rows.ts";
import { wrapMarked } from "../text/wrap.ts";
import { theme } from "../theme/theme.ts";
import { diffLineRows, numberedDiff } from "./diff.ts";
import { shortPath } from "./format.ts";
import { folded, outputRows, withImagesNamed } from "./output.ts";
import type { Scene } from "./scene.ts";

/** How the calls of one tool read. Arguments may be unfinished or of any type. */
export interface CallKind {
  title(call: CallItem, scene: Scene): string;
  /** A few words on a result, after the title. */
  gist?(call: CallItem): string;
  body(call: CallItem, scene: Scene): Rows;
  /** Folded, it is one row, and needs no blank row after it. */
  isBrief?: boolean;
}

const MAX_VALUE_CHARS = 200;

export function textIn(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function resultText({ result }: CallItem): string {
  return withImagesNamed(result?.content ?? []);
}

export function diffOf({ result }: CallItem): string {
  return textIn((result?.details as { diff?: unknown } | undefined)?.diff);
}

/** Our own tools whose names are for the model. Other people's keep theirs, which their users know. */
const PLAIN_NAMES = new Map(
  Object.entries({
    apply_patch: "edit",
    tool_search: "look for tools",
    read_mcp_resource: "read from MCP",
    list_mcp_resources: "list MCP resources",
    list_mcp_resource_templates: "list MCP templates",
  }),
);

function named(name: string): string {
  return theme.fg("toolTitle", theme.bold(PLAIN_NAMES.get(name) ?? inertLine(name)));
}

function pathOf({ args }: CallItem): string {
  return textIn(args.path ?? args.file_path);
}

function onPath(call: CallItem, { cwd }: Scene): string {
  return `${named(call.name)} ${theme.fg("accent", inertLine(shortPath(pathOf(call), cwd)))}`;
}

/** A tool's own remark, such as an exit code or how to read on, closes its result in brackets. */
function splitRemark(text: string): { output: string; remark: string } {
  const start = text.lastIndexOf("\n\n[");
  const remark = start < 0 ? undefined : /^\[((?:[A-Z]|job-)[^\n]{0,500}\.)\]\s*$/.exec(text.slice(start + 2))?.[1];
  return remark ? { output: text.slice(0, start), remark } : { output: text, remark: "" };
}

function lineCount(text: string): number {
  const body = splitRemark(text).output.trimEnd();
  return body === "" ? 0 : body.split("\n").length;
}

function listing(noun: string): CallKind {
  return {
    isBrief: true,
    title(call: CallItem, { cwd }: Scene): string {
      const place = shortPath(pathOf(call), cwd);
      const pattern = textIn(call.args.pattern);
      const where = pattern ? [place, textIn(call.args.glob)].filter(Boolean).join(" ") : "";
      const subject = theme.fg("accent", inertLine(pattern || place || "."));
      return `${named(call.name)} ${subject}${where && theme.fg("muted", ` in ${inertLine(where)}`)}`;
    },
    gist: (call): string =>
      /^(No |\(empty)/.test(resultText(call)) ? "nothing" : plural(lineCount(resultText(call)), noun),
    body: (call, scene): Rows => (scene.open ? outputRows(resultText(call), { rows: 0, from: "start" }, scene) : []),
  };
}

const read: CallKind = {
  isBrief: true,
  title(call: CallItem, scene: Scene): string {
    const { offset } = call.args;
    return onPath(call, scene) + (typeof offset === "number" && offset > 1 ? theme.fg("muted", `:${offset}`) : "");
  },
  gist: (call): string =>
    call.result?.content.some(({ type }) => type === "image") ? "image" : plural(lineCount(resultText(call)), "line"),
  body: (call, scene): Rows =>
    scene.open
      ? outputRows(resultText(call), { rows: 0, from: "start", language: languageOfPath(pathOf(call)) }, scene)
      : [],
};

const write: CallKind = {
  title: onPath,
  gist: (call): string => plural(lineCount(textIn(call.args.content)), "line"),
  body: (call, scene): Rows =>
    outputRows(textIn(call.args.content), { rows: 10, from: "start", language: languageOfPath(pathOf(call)) }, scene),
};

const edit: CallKind = {
  title: onPath,
  gist(call: CallItem): string {
    const count = (pattern: RegExp): number => diffOf(call).match(pattern)?.length ?? 0;
    return (
      diffOf(call) &&
      `${theme.fg("toolDiffAdded", `+${count(/^\+/gm)}`)} ${theme.fg("toolDiffRemoved", `-${count(/^-/gm)}`)}`
    );
  },
  body: (call, scene): Rows =>
    diffOf(call) ? folded(diffLineRows(numberedDiff(diffOf(call)), scene.width), 40, scene) : other.body(call, scene),
};

const patch: CallKind = {
  ...edit,
  title(call: CallItem, { cwd }: Scene): string {
    const headers = textIn(call.args.input).matchAll(/^\*\*\* \w+ File: (.+)/gm);
    const paths = [...headers].map(([, path = ""]) => shortPath(path, cwd));
    return `${named(call.name)} ${theme.fg("accent", inertLine(paths.join(", ")))}`;
  },
};

const fetch: CallKind = {
  ...read,
  title: ({ name, args }): string => `${named(name)} ${theme.fg("accent", inertLine(textIn(args.url)))}`,
};

/** The job that a command was started as, or became. */
function jobOf({ args, result }: CallItem): string {
  return args.job ? "" : textIn(Object(result?.details).job);
}

const bash: CallKind = {
  title(call: CallItem, scene: Scene): string {
    const command = textIn(call.args.command).trim();
    const { job, input } = call.args;
    if (job) {
      const doing = command === "stop" ? "Stop" : input === undefined ? "Check on" : "Type into";
      return `${named(doing)} ${theme.fg("accent", inertLine(textIn(job)))} ${inertLine(textIn(input))}`.trimEnd();
    }
    const folder = textIn(call.args.cwd ?? call.args.workdir);
    return command
      ? `${theme.fg("bashMode", `${inertLine(folder)}$`)} ${theme.fg("toolTitle", theme.bold(inert(command)))}`
      : other.title(call, scene);
  },
  gist: (call): string => jobOf(call) && `in the background as ${inertLine(jobOf(call))}`,
  body(call: CallItem, scene: Scene): Rows {
    const { output, remark } = splitRemark(resultText(call));
    // That a job goes on is in the title, and the remark on it is for the model.
    const ending =
      remark && (call.status === "failed" || !jobOf(call) || call.args.until)
        ? wrapMarked(theme.fg(call.status === "failed" ? "error" : "dim", inert(remark)), scene.width)
        : [];
    return stack([outputRows(output, { rows: 5, from: "end" }, scene), ending]);
  },
};

const other: CallKind = {
  title({ name, args }: CallItem, { open }: Scene): string {
    const fields = Object.entries(args).map(([field, value]) => {
      const text = typeof value === "string" ? value : String(JSON.stringify(value));
      const shown = open
        ? inert(text)
        : inertLine(text.length > MAX_VALUE_CHARS ? `${text.slice(0, MAX_VALUE_CHARS)}…` : text);
      return theme.fg("dim", `${inertLine(field)}=`) + theme.fg("muted", shown);
    });
    return [named(name), ...fields].join(" ");
  },
  body: (call, scene): Rows => outputRows(resultText(call), { rows: 6, from: "start" }, scene),
};

const codemode: CallKind = {
  title: (call): string => named(call.name),
  body: (call, scene): Rows =>
    stack([
      outputRows(textIn(call.args.code), { rows: 10, from: "start", language: "js" }, scene),
      other.body(call, scene),
    ]),
};

/** Adds, below a change, the errors that it introduced. */
function withNewErrors(kind: CallKind): CallKind {
  const body = (call: CallItem, scene: Scene): Rows => {
    const errors = textIn(Object(call.result?.details).newErrors);
    const rows = errors ? outputRows(errors, { rows: 6, from: "start", colour: "error" }, scene) : [];
    return stack([kind.body(call, scene), rows]);
  };
  return { ...kind, body };
}

const KINDS = new Map(
  Object.entries({
    read,
    write: withNewErrors(write),
    edit: withNewErrors(edit),
    bash,
    codemode,
    fetch,
    apply_patch: withNewErrors(patch),
    grep: listing("line"),
    find: listing("path"),
    ls: listing("item"),
  }),
);

export function kindOf({ name }: CallItem): CallKind {
  return KINDS.get(name) ?? other;
}
