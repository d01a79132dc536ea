// Adds a provider with a wire API of its own. For a server that speaks a built-in API, `providers` alone is enough.
import { createAgent, emptyReply, streamEventsOf, textOf } from "reprise-agent";
import { from } from "rxjs";
import { scratch } from "./scratch.mjs";

/** @type {import("reprise-agent").WireApi} */
const echo = {
  encode: ({ messages }) => new TextEncoder().encode(JSON.stringify(messages)),
  stream({ model, messages }) {
    const text = textOf(messages.at(-1)?.content ?? []).toUpperCase();
    const reply = emptyReply(model, Date.now());
    return from(streamEventsOf({ ...reply, content: [{ type: "text", text }], stopReason: "stop" }));
  },
};

const agent = await createAgent({
  ...scratch(),
  wireApis: { echo },
  providers: { canyon: { api: "echo", baseUrl: "http://canyon.invalid", apiKey: "none", models: [{ id: "loud" }] } },
  model: "canyon/loud",
});
console.log((await agent.session.prompt("Hello")).text);
await agent.close();
