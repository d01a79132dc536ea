export type ChartName = "session" | "trace" | "turn" | "tool" | "summary" | "input" | "shell" | "cache";

/** An actor's name is its chart's, then its number: `turn:3`, `tool:3.0`. */
export function chartOf(actor: string): ChartName {
  const colon = actor.indexOf(":");
  return (colon < 0 ? actor : actor.slice(0, colon)) as ChartName;
}

/** The actor of a turn's call, or of a call that another call makes. */
export function callActor(parent: string, index: number): string {
  return `tool:${parent.slice(parent.indexOf(":") + 1)}.${index}`;
}

/** An input, a shell or a cache is numbered by the record that started it. */
export function numberOf(actor: string): number {
  return Number(actor.slice(actor.indexOf(":") + 1));
}
