import { plural } from "../../../events/common/wording.ts";

/** The state of each live chart, by its name: `{ "turn:4": "runningTools.executing" }`. */
export type ChartStates = Readonly<Record<string, string>>;

function inWords(state: string): string {
  return (state.split(".").at(-1) ?? "").replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
}

/** Where the innermost charts stand, such as `turn 4 › 2 tools running`. */
export function chartWords(charts: ChartStates): string {
  const live = Object.entries(charts);
  const of = (chart: string): [string, string][] => live.filter(([actor]) => actor.split(":")[0] === chart);
  const [actor, state] = of("turn")[0] ?? of("summary")[0] ?? of("trace")[0] ?? of("session")[0] ?? ["session", ""];
  if (actor === "session") return inWords(state);
  const tools = (stage: string): number => of("tool").filter(([, path]) => path.split(".").includes(stage)).length;
  const busy = ["running", "asking"].filter(tools).map((stage) => `${plural(tools(stage), "tool")} ${stage}`);
  return `${actor.replace(":", " ")} › ${busy.join(", ") || inWords(state)}`;
}
