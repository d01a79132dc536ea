import { eventFault } from "../../events/check.ts";
import { UserError } from "../../events/common/errors.ts";
import type { Fields } from "../../events/common/json.ts";
import { jsonWithinLimits } from "../../events/common/json-limits.ts";
import type { Event } from "../../events/events.ts";
import { maskSecrets } from "../../tools/secrets.ts";
import { MAX_LINE_BYTES } from "./journal/lines.ts";

const MAX_EVENT_BYTES = MAX_LINE_BYTES / 2;

/** A model's own words and its description are left as they are: a made-up key may well be one of their words. */
function mayHoldCredentials(event: Event): boolean {
  if (event.type === "request.built") return event.payload !== undefined;
  return (
    !/^(model|session|policy|fallback)\.|^context\.measured/.test(event.type) &&
    !(event.type === "entry.appended" && event.entry.type === "model")
  );
}

/** The arguments that an event gives to a call, or the command of a user's. */
function argumentsIn(event: Event): Fields | undefined {
  if (event.type === "shell.started") return event;
  if (event.type === "tool.requested") return event.call.arguments;
  return event.type === "hook.answered" ? event.verdict.args : event.type === "tool.prepared" ? event.args : undefined;
}

/** The log holds no credential, and what runs is what was asked for. So the real arguments stay in memory. */
const givenArguments = new WeakMap<Fields, Fields>();

export function unmasked<Args extends Fields>(args: Args): Args {
  return (givenArguments.get(args) as Args | undefined) ?? args;
}

/** The event as a later reader will find it, so that the live state is the fold of the log. */
export function asRecorded(given: Event, secrets: () => readonly string[]): Event {
  const text = jsonWithinLimits(given);
  if (text.length > MAX_EVENT_BYTES / 3 && Buffer.byteLength(text) > MAX_EVENT_BYTES)
    throw new UserError(`This cannot be recorded: it is larger than ${MAX_EVENT_BYTES / 2 ** 20} MB`);
  const copy = JSON.parse(text) as Event;
  const fault = eventFault(copy);
  if (fault) throw new UserError(`This cannot be recorded: ${fault}`);
  const event = mayHoldCredentials(copy) ? maskSecrets(copy, secrets()) : copy;
  if (event === copy) return event;
  const [recorded, real] = [argumentsIn(event), argumentsIn(copy)];
  if (recorded && real && recorded !== real) givenArguments.set(recorded, real);
  return event;
}
