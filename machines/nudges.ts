// What the trace chart says to the model. Each is recorded as a message, so a log keeps the words that were sent.
import { announce, type Order, type World } from "./kit.ts";

function nudge(customType: string, content: string, { at }: World): Order {
  const message = { role: "custom", customType, content, display: true, timestamp: at } as const;
  return announce({ type: "entry.added", entry: { type: "message", message } });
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

/** How the templates of open models, and the XML of others, end a call. */
const CALL_MARKUP = /(<\/(tool_call|function|function_calls|invoke|tool_use)>|<[|｜][^<>]*tool[^<>]*end[^<>]*>)$/;
const CALL_AS_JSON =
  /^(```\w*\s*)?\[?\s*\{\s*"(name|tool)"\s*:\s*"[\w.-]+"\s*,\s*"(arguments|parameters|args|input)"\s*:/;

export function endsInCallAsText(text: string): boolean {
  const reply = text.trim();
  return CALL_MARKUP.test(reply.slice(-100)) || reply.startsWith("[TOOL_CALLS]") || CALL_AS_JSON.test(reply);
}
