import { setImmediate as breathe } from "node:timers/promises";

const BREATH_MS = 8;

/** Goes through a long list without freezing a screen. */
export async function eachInTurn<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let due = performance.now() + BREATH_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() < due) continue;
    await breathe();
    due = performance.now() + BREATH_MS;
  }
}
