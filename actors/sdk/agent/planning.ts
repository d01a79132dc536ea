// Plan mode, as the model meets it. The tool chart refuses the changes; this tells the model, and takes its plan.
import * as Type from "@sinclair/typebox";
import { textResult } from "../../../events/content.ts";
import type { PermissionMode } from "../../../events/guards.ts";
import type { Message, ToolResult } from "../../../events/messages.ts";
import type { Branch } from "../../../projections/branch.ts";
import type { Tool } from "../../../tools/tool.ts";
import type { Session } from "../session/session.ts";
import type { UserInterface } from "../ui.ts";

const NOTE = "plan-mode";
const TOOL = "plan";
const PLANNING =
  "Plan mode is on. Change nothing: only tools and commands that just look, such as ls, rg and git log, will run. " +
  "Study the code, then write a plan: the steps in order, the files that each touches, and how to check the result.";
const HOW_TO_FINISH = ` In the reply that holds the plan, call ${TOOL}.`;
const WORKING = "Plan mode is off. You may change files and run commands.";

const ACCEPTANCES: [PermissionMode, string][] = [
  ["open", "Carry it out, with no questions"],
  ["edits", "Carry it out, and ask before commands"],
  ["ask", "Carry it out, and ask before each change"],
];
const [REVISE, STOP] = ["Ask for changes", "Not now"];

/** The answers for earlier ends of a branch, so that a turn looks only at what it has added. */
const wasToldAt = new WeakMap<object, boolean>();

function wasToldToPlan({ last }: Branch): boolean {
  let wasTold: boolean | undefined;
  for (let link = last; link && wasTold === undefined; link = link.previous) {
    const message = link.entry.type === "message" ? link.entry.message : undefined;
    wasTold =
      message?.role === "custom" && message.customType === NOTE ? message.details === true : wasToldAt.get(link);
  }
  if (last) wasToldAt.set(last, wasTold ?? false);
  return wasTold ?? false;
}

async function askAboutPlan(
  session: Session,
  ui: UserInterface,
  modeBefore: PermissionMode,
  signal: AbortSignal,
): Promise<ToolResult> {
  const ranked = ACCEPTANCES.toSorted(([a], [b]) => Number(b === modeBefore) - Number(a === modeBefore));
  const choice = await ui.select("The plan is ready", [...ranked.map(([, label]) => label), REVISE, STOP], { signal });
  const [mode] = ACCEPTANCES.find(([, label]) => label === choice) ?? [];
  if (mode) {
    session.setGuards({ mode });
    return textResult("The plan is accepted.");
  }
  const wish = choice === REVISE && (await ui.input("What should change?", "", { signal }));
  if (wish) return textResult(`Changes to the plan are asked for: ${wish}`);
  return { ...textResult("The plan is not accepted yet."), terminate: true };
}

export function planTool(execute: Tool["execute"]): Tool {
  return {
    name: TOOL,
    description: "In plan mode, ask the user to accept the plan that you have just written.",
    parameters: Type.Object({}),
    exposure: "model-only",
    subjects: () => ({ effect: "looks" }),
    execute,
  };
}

/** The model hears of the mode in messages, and keeps the tool afterwards, so that accepting a plan keeps the cache. */
export function addPlanning(session: Session, ui: UserInterface | undefined, usual: PermissionMode): void {
  let modeBefore = usual === "plan" ? "edits" : usual;
  if (ui) {
    const tool = planTool(async (_args, { signal }) =>
      session.guards.mode === "plan"
        ? session.whileAsking(askAboutPlan(session, ui, modeBefore, signal))
        : textResult(WORKING),
    );
    session.tools.add(tool, "unlisted");
    session.onRecord(({ event }) => {
      const { mode } = session.guards;
      // A mode that the key only passed on its way to this one was never the user's choice.
      if (mode !== "plan" && event.type !== "guards.changed") modeBefore = mode;
      if (mode === "plan" && !session.tools.isActive(TOOL)) session.tools.activate([TOOL]);
    });
  }
  session.addNotes((): Message[] => {
    const isPlanning = session.guards.mode === "plan";
    if (isPlanning === wasToldToPlan(session.state.branch)) return [];
    const content = isPlanning ? PLANNING + (ui ? HOW_TO_FINISH : "") : WORKING;
    return [{ role: "custom", customType: NOTE, content, display: false, details: isPlanning, timestamp: Date.now() }];
  });
}
