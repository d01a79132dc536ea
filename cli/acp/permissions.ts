import { randomUUID } from "node:crypto";
import type { PermissionOption, ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { DialogOptions, UserInterface } from "../../actors/sdk/index.ts";
import type { Decision } from "../rpc/approvals.ts";

/** Sends a permission request. It resolves with the chosen option's id, or with nothing if none was chosen. */
export type Ask = (
  call: ToolCallUpdate,
  options: PermissionOption[],
  dialog?: DialogOptions,
) => Promise<string | undefined>;

export async function askToAllow(
  ask: Ask,
  call: ToolCallUpdate,
  rules: string[],
  signal: AbortSignal,
): Promise<Decision> {
  const always: PermissionOption = {
    optionId: "always",
    kind: "allow_always",
    name: `Always allow ${rules.join(", ")}`,
  };
  const options: PermissionOption[] = [
    { optionId: "once", kind: "allow_once", name: "Allow once" },
    ...(rules.length ? [always] : []),
    { optionId: "deny", kind: "reject_once", name: "Deny" },
  ];
  const choice = await ask(call, options, { signal });
  return { allow: choice === "once" || choice === "always", always: choice === "always" };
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
