// Tries a tool and a hook under random replies, aborts, compactions and crashes. It needs fast-check installed.
import assert from "node:assert/strict";
import fc from "fast-check";
import { defineTool, Type, textResult } from "reprise-agent";
import { scenarios, simulate } from "reprise-agent/testing";

const calls = fc.record({ name: fc.constant("refund"), args: fc.record({ cents: fc.integer({ min: -9, max: 99 }) }) });
let made = 0;

const property = fc.asyncProperty(scenarios({ calls }), async (scenario) => {
  const refunds = [];
  const refund = defineTool({
    name: "refund",
    description: "Pay money back",
    parameters: Type.Object({ cents: Type.Integer({ minimum: 1 }) }),
    async execute({ cents }) {
      refunds.push(cents);
      return textResult("Paid.");
    },
  });
  const beforeToolCall = ({ args }) => ({ block: args.cents > 50 });
  // It throws if one of reprise's invariants breaks. What follows is an invariant of our own.
  await simulate(scenario, { tools: [refund], hooks: { name: "limit", beforeToolCall } });
  assert.ok(refunds.every((cents) => cents >= 1 && cents <= 50));
  made += refunds.length;
});

await fc.assert(property, { numRuns: 10, seed: 1 });
console.log(`${made} refunds, all within the limit`);
