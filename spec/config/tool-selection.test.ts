import { expect, test } from "vitest";
import { mergeToolLists, selectTools } from "../../actors/workspace/config/tool-selection.ts";
import { UsageError } from "../../events/common/errors.ts";

const select = (choice) =>
  selectTools({
    known: ["read", "bash", "grep", "todo", "mcp__a__x"],
    defaults: ["read", "bash"],
    added: ["todo"],
    ...choice,
  }).join();

test.each([
  [{}, "read,bash,todo"],
  [{ settings: [] }, "todo"],
  [{ settings: ["grep", "unheard"] }, "grep,todo"],
  [{ settings: ["-bash", "+grep"] }, "read,todo,grep"],
  [{ settings: ["read"], tools: ["+grep", "-read"] }, "todo,grep"],
  [{ tools: ["grep", "mcp__a__*", "grep"] }, "grep,mcp__a__x"],
  [{ tools: [] }, ""],
  [{ tools: ["*"], excludeTools: ["mcp__*", "ba*"] }, "read,grep,todo"],
  [{ noTools: true }, ""],
  [{ noBuiltinTools: true, settings: ["grep"] }, "todo"],
  [{ tools: ["read", "mcp__b__y"] }, "read"],
  [{ tools: ["read", "late"], moreMayCome: true }, "read"],
  [{ settings: mergeToolLists(["read"], ["+grep"]) }, "read,todo,grep"],
  [{ settings: mergeToolLists([], ["+grep"]) }, "grep,todo"],
  [{ settings: mergeToolLists(["-read"], ["bash"]) }, "bash,todo"],
])("%j selects %s", (choice, names) => {
  expect(select(choice)).toBe(names);
});

test.each([[["reed"]], [["-bsh"]], [["read", "+grep"]], [["-mcp*"]]])("--tools %j is a usage error", (tools) => {
  expect(() => select({ tools })).toThrow(UsageError);
});
