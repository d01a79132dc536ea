// What a summary must not put in other words: the request in hand, the skills that are loaded, and running jobs.
import { textOf, toolCallsOf } from "../events/content.ts";
import type { Entry, Verbatim } from "../events/entries.ts";
import { addressOf, LOG_INDEX } from "../events/log-address.ts";
import type { Message, ToolCall } from "../events/messages.ts";
import { textTokens } from "./estimates.ts";
import type { Placed } from "./live-context.ts";
import { loadsInstructions } from "./shelving.ts";
import type { SessionState } from "./state.ts";

const SKILL_BLOCK = /^<skill name="([^"]*)".*?\n<\/skill>/s;
const REQUEST = "request";

/** A reply that ends a task. What the user has said since is the request in hand, also across an abort or a failure. */
function endsTask({ message }: Placed): boolean {
  return message.role === "assistant" && message.stopReason === "stop";
}

function skillsIn(covered: readonly Placed[]): Verbatim {
  let calls: ToolCall[] = [];
  return covered.flatMap(({ entry, message }): Verbatim => {
    if (message.role === "assistant") calls = toolCallsOf(message);
    const [block, name] = (message.role === "user" && SKILL_BLOCK.exec(textOf(message.content))) || [];
    if (block) return [{ key: `skill ${name}`, text: block }];
    if (message.role !== "toolResult" || message.isError) return [];
    const call = calls.find(({ id }) => id === message.toolCallId);
    const [path] = (entry.type === "message" && entry.did?.reads) || [];
    const shown = /^(cat|sed|head) [^|;&]*$/.exec(String(call?.arguments.command))?.[0];
    const source = shown ? `the output of \`${shown}\`` : path;
    if (!call || !loadsInstructions(call) || !source || call.arguments.pattern) return [];
    const { offset = "" } = call.arguments;
    return [
      {
        key: `skill ${source} ${offset}`,
        text: `You have read ${source}, which still holds:\n<file>\n${textOf(message.content)}\n</file>`,
      },
    ];
  });
}

function requestOf({ entry, message }: Placed, roomTokens: number): Verbatim[number] {
  const whole = textOf((message as Message & { role: "user" }).content)
    .replace(SKILL_BLOCK, "")
    .trim();
  const fits = Math.floor((whole.length * roomTokens) / Math.max(textTokens(whole), 1));
  const text =
    fits >= whole.length
      ? whole
      : `${whole.slice(0, fits >> 1)}\n[The whole of it is at ${addressOf({ id: entry.id })}]\n${whole.slice(-(fits >> 1))}`;
  return {
    key: `${REQUEST} ${entry.id}`,
    text: `The user's words for the task in hand:\n<request>\n${text}\n</request>`,
  };
}

/** `covered` is what the summary stands for, `kept` what follows it, and `earlier` the compaction that it updates. */
export function verbatimOf(
  { branch, activity: { jobs, policy } }: SessionState,
  { covered, kept, earlier }: { covered: readonly Placed[]; kept: readonly Placed[]; earlier?: Entry },
  roomTokens: number,
): Verbatim {
  const carried = (earlier?.type === "compaction" && earlier.verbatim) || [];
  const from = covered.findLastIndex(endsTask);
  const said = covered.slice(from + 1).filter(({ message }) => message.role === "user");
  const requests = [
    ...(from < 0 ? carried.filter(({ key }) => key.startsWith(REQUEST)) : []),
    ...said.map((placed) => requestOf(placed, (roomTokens * 0.8) / said.length)),
  ];
  const skills = new Map(
    [...carried.filter(({ key }) => key.startsWith("skill")), ...skillsIn(covered)].map((skill) => [skill.key, skill]),
  );
  const running = Object.entries(jobs).map(([job, command]) => `${job}: ${command}`);
  const wanted: Verbatim = [
    ...(branch.owesReply && !kept.some(endsTask) ? requests : []),
    ...(running.length ? [{ key: "jobs", text: `These background jobs are running:\n${running.join("\n")}` }] : []),
    ...[...skills.values()].reverse(),
  ];
  let left = roomTokens;
  const passages = wanted.map(({ key, text }) => {
    const tokens = textTokens(text);
    if (tokens > left)
      return { key, text: `There was no room here for this, so read it again if you need it: ${key.trim()}` };
    left -= tokens;
    return { key, text };
  });
  const index = `All that was summarised can be read again: read ${LOG_INDEX} lists it.`;
  return policy.canRecall ? [...passages, { key: "log", text: index }] : passages;
}
