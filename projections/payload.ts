import type { EventOf } from "../events/events.ts";

export type PayloadChange = NonNullable<EventOf<"request.built">["payload"]>;

/** A request's body with the changes that hooks made to it. */
export function patchPayload(body: Uint8Array, change: PayloadChange | undefined): Uint8Array {
  if (!change) return body;
  const payload = { ...JSON.parse(new TextDecoder().decode(body)), ...change.set };
  for (const key of change.removed) delete payload[key];
  return new TextEncoder().encode(JSON.stringify(payload));
}
