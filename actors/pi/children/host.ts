import type { Fields } from "../../../events/common/json.ts";
import { Agent, agentDirOf, type BuiltinPlugin } from "../../sdk/index.ts";
import { earlyExtensions, loadExtensions } from "../extensions/plugin.ts";
import { withInherited } from "./inherited.ts";

/** Pi's SDK, for a process that an extension has started. An idle agent holds the guards, as the parent of its sessions. */
export async function hostedSdk(others: readonly BuiltinPlugin[]): Promise<Fields> {
  const resources = { noExtensions: true, noSkills: true, noPromptTemplates: true, noThemes: true };
  const place = { cwd: process.cwd(), agentDir: agentDirOf() };
  const options = withInherited({ ...place, noSession: true, noMcp: true, resources });
  const { modules } = await earlyExtensions({ ...place, options });
  const sdk = modules["@earendil-works/pi-coding-agent"] as Fields;
  let parent: Promise<Agent> | undefined;
  const createAgentSession = async (given: unknown): Promise<unknown> => {
    // No sooner: a guard may itself import the module that waits for these exports.
    parent ??= Agent.create(options, [{ load: loadExtensions, decideTrust: async () => undefined }, ...others]);
    await parent;
    return (sdk.createAgentSession as typeof createAgentSession)(given);
  };
  return Object.create(sdk, { createAgentSession: { value: createAgentSession } });
}
