import type { TrustAnswer } from "../../../actors/workspace/index.ts";
import type { Layers } from "../layers.ts";
import { shortPath } from "../transcript/format.ts";
import { choose } from "../widgets/dialogs.ts";

/** `what` lists the paths that load only in a trusted project. */
export function askTrust(layers: Layers, what: readonly string[]): Promise<TrustAnswer | undefined> {
  const listed = what.map((path) => `\n  ${shortPath(path)}`).join("");
  const message = `A project's own settings and extensions can run code as you.${listed && ` This one has:${listed}`}`;
  // No is first, so that an Enter typed ahead during the start trusts nothing.
  return choose<TrustAnswer>(layers, { title: "Trust this project?", message }, [
    { label: "Not now", description: "go on without them", value: { trusted: false } },
    { label: "Trust it", description: "and remember that", value: { trusted: true, remember: "folder" } },
    { label: "Trust it this once", value: { trusted: true } },
    {
      label: "Trust the parent folder",
      description: "and every project in it",
      value: { trusted: true, remember: "parent" },
    },
    { label: "Never trust it", description: "and do not ask again", value: { trusted: false, remember: "folder" } },
  ]);
}
