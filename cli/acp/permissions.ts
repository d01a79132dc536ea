import { randomUUID } from "node:crypto";
import type { PermissionOption, SessionModeState, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { Decision, DialogOptions, Session, UserInterface } from "../../actors/sdk/index.ts";
import { PERMISSION_MODES } from "../../events/guards.ts";
import type { ApprovalRequest } from "../../projections/approvals.ts";
import { consentsTo, MODE_WORDS } from "../permission-words.ts";

/** Sends a permission request. It resolves with the chosen option's id, or with nothing if none was chosen. */
export type Ask = (
  call: ToolCallUpdate,
  options: PermissionOption[],
  dialog?: DialogOptions,
) => Promise<string | undefined>;

export async function askToAllow(
  ask: Ask,
  call: ToolCallUpdate,
  request: ApprovalRequest,
  signal: AbortSignal,
): Promise<Decision> {
  const consents = consentsTo(request);
  const options = consents.map(
    ({ id, label, rules }): PermissionOption => ({
      optionId: id,
      kind: rules.length > 0 ? "allow_always" : "allow_once",
      name: ["Allow", rules.join(", "), label].filter(Boolean).join(" "),
    }),
  );
  const choice = await ask(call, [...options, { optionId: "deny", kind: "reject_once", name: "Deny" }], { signal });
  return consents.find(({ id }) => id === choice)?.decision ?? { allow: false };
}

export function modesOf({ guards }: Session): SessionModeState {
  const availableModes = PERMISSION_MODES.map((id) => ({ id, name: id, description: MODE_WORDS[id] }));
  return { currentModeId: guards.mode, availableModes };
}

/** Extensions' questions, as far as a permission request can put them. One that needs typing counts as cancelled. */
export function interfaceFor(ask: Ask, notify: UserInterface["notify"]): UserInterface {
  const question = (title: string): ToolCallUpdate => ({ toolCallId: randomUUID(), title, kind: "other" });
  return {
    async select(title: string, names: string[], dialog?: DialogOptions): Promise<string | undefined> {
      const options = names.map((name): PermissionOption => ({ optionId: name, name, kind: "allow_once" }));
      return ask(question(title), options, dialog);
    },
    async confirm(title: string, message: string, dialog?: DialogOptions): Promise<boolean> {
      const options: PermissionOption[] = [
        { optionId: "yes", name: "Yes", kind: "allow_once" },
        { optionId: "no", name: "No", kind: "reject_once" },
      ];
      return (await ask(question(`${title}\n${message}`.trim()), options, dialog)) === "yes";
    },
    input: async (): Promise<undefined> => undefined,
    editor: async (): Promise<undefined> => undefined,
    notify,
    setStatus: (): void => {},
  };
}
