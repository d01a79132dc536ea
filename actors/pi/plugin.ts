import { lazy } from "../../events/common/lazy.ts";
import type { BuiltinPlugin } from "../sdk/index.ts";
import { loadResources, SettingsStore } from "../sdk/index.ts";

export const load: BuiltinPlugin["load"] = async (agent) =>
  agent.resources.extensionPaths.length ? (await import("./extensions/plugin.ts")).loadExtensions(agent) : undefined;

/** Only the user's own extensions and those of the command line have a say. */
export const decideTrust: BuiltinPlugin["decideTrust"] = async (place) => {
  const { cwd, agentDir, options } = place;
  const settings = SettingsStore.load({ agentDir, cwd, trusted: false, overrides: options.settings });
  const { extensions, noExtensions, offline } = options.resources ?? {};
  const others = { noSkills: true, noPromptTemplates: true, noThemes: true, noContextFiles: true };
  const { extensionPaths } = await loadResources({
    ...{ cwd, agentDir, settings, trusted: false },
    options: { extensions, noExtensions, offline, ...others },
  });
  return extensionPaths.length ? (await import("./extensions/plugin.ts")).askTrust(place, extensionPaths) : undefined;
};

export const hostedSdk = lazy(() => import("./children/host.ts"), "hostedSdk");
