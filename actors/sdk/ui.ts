import type { ApprovalRequest } from "../../projections/pi/events.ts";
import type { Decision } from "./session/session.ts";

export interface DialogOptions {
  /** Closes the dialog as cancelled. */
  signal?: AbortSignal;
  /** In milliseconds. */
  timeout?: number;
}

/** How plug-ins and extensions reach a person. The terminal and RPC mode each have one. Cancelling gives undefined. */
export interface UserInterface {
  select(title: string, options: string[], dialog?: DialogOptions): Promise<string | undefined>;
  confirm(title: string, message: string, dialog?: DialogOptions): Promise<boolean>;
  input(title: string, placeholder?: string, dialog?: DialogOptions): Promise<string | undefined>;
  editor(title: string, prefill?: string): Promise<string | undefined>;
  /** Asks about a subagent's call with all the choices of the session's own. Without it, `confirm` is used. */
  approve?(request: ApprovalRequest, subagent: string, signal: AbortSignal): Promise<Decision | undefined>;
  notify(message: string, level?: "info" | "warning" | "error"): void;
  setStatus(key: string, text: string | undefined): void;
  /** What extensions get as `ctx.ui`, where a mode offers more than the above. It is asked for once a session. */
  forExtensions?(host: object): Promise<object>;
}
