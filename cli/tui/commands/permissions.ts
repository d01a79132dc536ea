import { UserError } from "../../../events/common/errors.ts";
import { PERMISSION_MODES } from "../../../events/guards.ts";
import { MODE_WORDS } from "../../permission-words.ts";
import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";
import type { CompletionItem } from "../completion/provider.ts";

function setMode({ session, stage }: App, given: string): void {
  const next = PERMISSION_MODES[(PERMISSION_MODES.indexOf(session.guards.mode) + 1) % PERMISSION_MODES.length];
  const mode = given === "next" ? next : PERMISSION_MODES.find((name) => name === given);
  if (!mode) throw new UserError(`There is no mode "${given}". The modes are ${PERMISSION_MODES.join(", ")}.`);
  session.setGuards({ mode });
  stage.flash(`Mode ${mode}: ${MODE_WORDS[mode].toLowerCase()}`);
}

export const commands: SlashCommand[] = [
  {
    name: "permissions",
    description: "Choose what may run unasked, and remove rules",
    argumentHint: "[mode]",
    givesWay: true,
    run: async (app, args): Promise<unknown> =>
      args ? setMode(app, args) : (await import("../pickers/permissions.ts")).editPermissions(app),
    completeArguments: async (_, prefix): Promise<CompletionItem[]> =>
      PERMISSION_MODES.filter((mode) => mode.startsWith(prefix)).map((mode) => ({
        value: mode,
        label: mode,
        description: MODE_WORDS[mode],
      })),
  },
];
