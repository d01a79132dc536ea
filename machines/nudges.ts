// What the charts say to the model. Each is recorded as a message, so a log keeps the words that were sent.

import { firstNames } from "../events/common/wording.ts";
import type { EntryDraft } from "../events/entries.ts";
import type { FilesRestored } from "../events/events.ts";
import { announce, type Order, type World } from "./kit.ts";

const MOST_NAMED_FILES = 20;

function note(customType: string, content: string, { at }: World): EntryDraft {
  return { type: "message", message: { role: "custom", customType, content, display: true, timestamp: at } };
}

function nudge(customType: string, content: string, world: World): Order {
  return announce({ type: "entry.added", entry: note(customType, content, world) });
}

/** Tells the model where the files are not as the conversation has them. `isAlone`: the conversation did not move. */
export function afterRestoring(
  { restored, skipped, changes = [] }: FilesRestored,
  isAlone: boolean,
  world: World,
): EntryDraft[] {
  if (isAlone) {
    const text = `The user put these files back to an earlier version: ${firstNames(restored, MOST_NAMED_FILES)}.`;
    return restored.length ? [{ type: "files", by: "user", changes }, note("files", text, world)] : [];
  }
  const left = skipped.flatMap(({ path, ignored }) => (ignored ? [] : [path]));
  const text = `The conversation was moved to this point, but these files could not be restored with it: ${firstNames(left, MOST_NAMED_FILES)}.`;
  return left.length ? [note("files", text, world)] : [];
}

export function nudgeOutOfLoop(turns: number, world: World): Order {
  const text =
    `For ${turns} turns you have made the same tool calls and got the same results. ` +
    "Another repeat will tell you nothing new. Try something different, or stop and tell the user what is in the way.";
  return nudge("loop-guard", text, world);
}

export function nudgeToGoOn(wroteCallAsText: boolean, world: World): Order {
  const text = wroteCallAsText
    ? "Your reply ends in a tool call written as text, so nothing ran. If you meant to run it, make it as a real tool call."
    : "Your reply was empty. Go on with the task, or if it is done, say what you did.";
  return nudge("nudge", text, world);
}

export function warnOfJobs(world: World): Order {
  const text =
    `These background jobs are still running, and will be ended when you stop: ${world.jobs.join(", ")}. ` +
    "If you need what they produce, wait for it now. Otherwise give your final answer again.";
  return nudge("job", text, world);
}

export function askForAnswerAgain(problem: string, world: World): Order {
  return nudge(
    "answer",
    `Your answer does not fit the schema. ${problem}\nReply with the corrected JSON value alone.`,
    world,
  );
}

export const DECLINED_RESULT = "(This result was taken out, because the model declined to go on after it.)";
