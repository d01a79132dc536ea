import { hash32 } from "../events/common/hash.ts";
import type { Failure } from "../events/messages.ts";
import { announce, type Order, type World, wait } from "./kit.ts";

function asksTooLongAWait({ retryAfterMs = 0 }: Failure, { policy }: World): boolean {
  return policy.retry.maxRetryAfterMs > 0 && retryAfterMs > policy.retry.maxRetryAfterMs;
}

function mostRetries(failure: Failure | undefined, { policy }: World): number {
  const { maxRetries, quickRetries = maxRetries } = policy.retry;
  return failure?.isUnreachable ? Math.min(maxRetries, quickRetries) : maxRetries;
}

/** `retries` counts those already made. */
export function mayRetry(failure: Failure | undefined, retries: number, world: World): boolean {
  const { enabled } = world.policy.retry;
  return (
    failure?.kind === "retry" && enabled && retries < mostRetries(failure, world) && !asksTooLongAWait(failure, world)
  );
}

/** The wait before retry number `attempt`. The jitter comes from the record's time, so a replay finds the same delay. */
export function delayBefore(failure: Failure | undefined, attempt: number, world: World): number {
  const { baseDelayMs, maxDelayMs } = world.policy.retry;
  const jitter = 0.75 + (hash32(String(world.at)) % 1000) / 4000;
  const backoffMs = Math.min(baseDelayMs * 2 ** (attempt - 1), maxDelayMs) * jitter;
  return Math.ceil(Math.max(backoffMs, failure?.retryAfterMs ?? 0));
}

export function backOff(failure: Failure | undefined, attempt: number, world: World): Order[] {
  const delayMs = delayBefore(failure, attempt, world);
  const errorMessage = failure?.message ?? "";
  return [
    announce({ type: "retry.scheduled", attempt, maxAttempts: mostRetries(failure, world), delayMs, errorMessage }),
    wait(delayMs),
  ];
}

/** The words for a failure that is not retried. */
export function explain(failure: Failure, world: World): string {
  if (failure.kind === "refusal")
    return `${failure.message} All that was sent since the model last answered has left the conversation.`;
  if (!asksTooLongAWait(failure, world)) return failure.message;
  const waitMs = failure.retryAfterMs ?? 0;
  const back = new Date(Math.min(world.at + waitMs, 8e15)).toISOString().replace(/\.\d+Z$/, "Z");
  return `${failure.message} The provider asks for a wait of ${Math.ceil(waitMs / 1000)} seconds: try again after ${back}.`;
}

export function silence({ policy }: World): Failure {
  const seconds = policy.deadlines.modelIdleMs / 1000;
  return {
    kind: "retry",
    message: `The model sent nothing for ${seconds} s. For a slow one, raise httpIdleTimeoutMs.`,
  };
}

/** A provider may name a lower cap and then a field, but one that goes on advising is not followed for ever. */
export const MOST_REMEDIES = 3;

export function applyRemedy(failure: Failure | undefined): Order {
  return announce({ type: "request.remedied", remedy: failure?.remedy ?? {} });
}
