import type { Decision } from "../../../actors/sdk/index.ts";
import type { ApprovalRequest } from "../../../projections/pi/events.ts";
import { consentsTo } from "../../permission-words.ts";
import { wheelStep } from "../input/key.ts";
import { keybindings } from "../input/keybindings.ts";
import type { Stage } from "../stage.ts";
import { inert, inertLine } from "../text/inert.ts";
import { truncate } from "../text/row.ts";
import { wrap } from "../text/wrap.ts";
import { theme } from "../theme/theme.ts";
import { diffRows } from "../transcript/diff.ts";
import { answering } from "../widgets/answering.ts";
import { askLine, YES_OR_NO } from "../widgets/dialogs.ts";
import { labelled } from "../widgets/list.ts";
import { Picker } from "../widgets/picker.ts";

interface Option {
  label: string;
  description?: string;
  /** Beside its number. */
  key?: string;
  answer: Decision | "explain";
}

function optionsOf(request: ApprovalRequest): Option[] {
  return [
    ...consentsTo(request).map(({ id, label, rules, decision }) => ({
      label: `Yes, ${label}`,
      description: inertLine(rules.join(", ")),
      key: id === "once" ? "y" : undefined,
      answer: decision,
    })),
    { label: "No", key: "n", answer: { allow: false } },
    { label: "No, and say why", answer: "explain" },
  ];
}

/** Stripping a control sequence would hide the text inside it from the person who is approving it. */
function withControlsShown(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(/[\x00-\x08\x0b-\x1f]/g, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)));
}

function previewRows({ preview, args }: ApprovalRequest, width: number): string[] {
  const text = withControlsShown(preview ?? JSON.stringify(args, undefined, 2));
  const isDiff = preview !== args.command && /^@@ /m.test(text);
  return isDiff ? diffRows(text, width) : wrap(inert(text), width);
}

/** Shows what a call would do, and asks. Resolves with undefined if `signal` ends the question. */
export async function askApproval(
  stage: Stage,
  request: ApprovalRequest,
  signal: AbortSignal,
  subagent?: string,
): Promise<Decision | "abort" | undefined> {
  const options = optionsOf(request);
  const numberOf = (option: Option): string => String(options.indexOf(option) + 1);

  let preview = { width: 0, rows: [] as string[] };
  let top = 0;
  let height = 1;
  const above = (width: number, room: number): string[] => {
    if (width !== preview.width) preview = { width, rows: previewRows(request, width - 4) };
    const total = preview.rows.length;
    height = Math.max(1, room - 2);
    top = Math.max(0, Math.min(top, total - height));
    const range = `Lines ${top + 1}-${top + height} of ${total}: page up and down for the rest`;
    const note = total > height ? theme.fg("warning", range) : theme.fg("dim", inertLine(request.reason));
    return [...preview.rows.slice(top, top + height), note, ""].map((row) => row && truncate(`   ${row}`, width));
  };
  const scroll = (rows: number): void => {
    top += rows;
  };

  const path = typeof request.args.path === "string" ? ` ${request.args.path}` : "";
  const answer = await stage.layers.open<Option["answer"] | "abort">((done) => {
    const picker = new Picker<Option>({
      title: inertLine(`Allow ${request.toolName}${withControlsShown(path)}${subagent ? ` for ${subagent}` : ""}?`),
      above,
      items: (): Option[] => options,
      draw: labelled(options, (option) => [`${numberOf(option)} ${option.label}`, option.description]),
      choose: (option): void => done(option.answer),
      cancel: (): void => done("abort"),
      cancelVerb: "abort the run",
      hints: YES_OR_NO,
      keys: { "tui.select.pageUp": (): void => scroll(-height), "tui.select.pageDown": (): void => scroll(height) },
    });
    const answerTo = (key: string): (() => void) | undefined => {
      const keyed = options.find((option) => [option.key, numberOf(option)].includes(key));
      return keyed && ((): void => done(keyed.answer));
    };
    return {
      render: (width): string[] => picker.render(width),
      handleInput: answering(stage.editor, answerTo, (data) => {
        if (wheelStep(data)) scroll(3 * wheelStep(data));
        else if (keybindings.matches(data, "app.permissions.cycle")) stage.passOn(data);
        else picker.handleInput(data);
      }),
    };
  }, signal);
  if (answer !== "explain") return answer;
  const reason = await askLine(stage.layers, {
    title: "Why not?",
    placeholder: "What the model should do instead (optional)",
    signal,
  });
  return reason === undefined
    ? askApproval(stage, request, signal, subagent)
    : { allow: false, reason: reason.trim() || undefined };
}
