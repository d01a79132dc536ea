// A start with much to load.
import assert from "node:assert/strict";
import { join } from "node:path";
import { conversed } from "../meters.mjs";
import { inOrder } from "../model.mjs";
import { markdown, times } from "../texts.mjs";

const TOOLS_IN_A_SERVER = 30;

const extension = (n) => `
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

export default function (pi: ExtensionAPI): void {
  let calls = 0;
  pi.on("tool_call", () => void calls++);
  pi.registerCommand("count${n}", { description: "Counts calls", handler: async (_, ctx) => ctx.ui.notify(\`\${calls}\`) });
  pi.registerTool({
    name: "gadget${n}",
    label: "Gadget",
    description: "Runs gadget ${n}.",
    parameters: Type.Object({ amount: Type.Number() }),
    execute: async () => ({ content: [{ type: "text", text: "ran" }], details: {} }),
  });
}
`;

/** Times one prompt, whose last request must hold so many different matches of the pattern. */
async function offering(box, pattern, count) {
  const figures = await conversed(box, "-p", "hello");
  assert.equal(new Set(box.model.last().raw.toString().match(pattern)).size, count);
  return figures;
}

export const RESOURCES = {
  extensions: {
    prepare: (box, { scaled }) => times(scaled(10), (n) => box.configure(`extensions/gadget${n}.ts`, extension(n))),
    measure: (box, { scaled }) => offering(box, /Runs gadget \d+/g, scaled(10)),
  },

  skills: {
    prepare: (box, { scaled }) =>
      times(scaled(100), (n) =>
        box.configure(
          `skills/skill-${n}/SKILL.md`,
          `---\nname: skill-${n}\ndescription: Use for chore ${n}, and for work like it.\n---\n\n${markdown(10)}`,
        ),
      ),
    measure: (box, { scaled }) => offering(box, /Use for chore \d+/g, scaled(100)),
  },

  mcp: {
    prepare(box, { scaled }) {
      const args = [join(import.meta.dirname, "../programs/mcp-server.mjs"), `${scaled(TOOLS_IN_A_SERVER)}`];
      const server = { command: process.execPath, args, exposure: "direct" };
      box.configure("mcp.json", { mcpServers: { a: server, b: server, c: server } });
    },
    async measure(box, { scaled }) {
      box.model.script = inOrder({ calls: [{ name: "mcp__c__tool0", args: { amount: 1 } }] });
      const figures = await offering(box, /mcp__[abc]__tool\d+/g, 3 * scaled(TOOLS_IN_A_SERVER));
      assert.deepEqual(box.model.results(), ["ran tool0"]);
      return figures;
    },
  },
};
