import { messageOf } from "../../../events/common/errors.ts";
import { textOf } from "../../../events/content.ts";
import { messagesOf } from "../../../projections/conversation.ts";
import type { SessionState } from "../../../projections/state.ts";
import { jsonSchemaProblems } from "../../../tools/arguments/json-schema-problems.ts";
import type { Report } from "./effect.ts";

const MOST_PROBLEMS = 8;

/** Whether the last reply is a value that fits the policy's schema. Models often put it in a fence, which is fine. */
export function checkAnswer({ branch, activity }: SessionState): Report {
  const reply = messagesOf(branch).findLast((message) => message.role === "assistant");
  const text = reply ? textOf(reply.content).trim() : "";
  let value: unknown;
  try {
    value = JSON.parse(/^```\w*\n(.*)\n```$/ms.exec(text)?.[1] ?? text);
  } catch (error) {
    return { type: "answer.checked", problem: `It is not JSON: ${messageOf(error)}` };
  }
  const problems = [...new Set(jsonSchemaProblems(activity.policy.answer?.schema ?? {}, value))];
  return problems.length
    ? { type: "answer.checked", problem: problems.slice(0, MOST_PROBLEMS).join(" ") }
    : { type: "answer.checked", value };
}
