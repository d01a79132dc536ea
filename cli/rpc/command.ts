import type { Static, TObject, TProperties } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import type { Agent, Session } from "../../actors/sdk/index.ts";

/** One command on its way through the server. */
export interface Request {
  agent: Agent;
  session: Session;
  id?: unknown;
  /** Sends the response now, in place of what the command returns. */
  answer(data: unknown): void;
  /** Lets the commands behind this one start, as this one may take long. */
  letPass(): void;
}

export interface RpcCommand {
  schema: TObject;
  /** What it returns is the response's `data`. */
  run(fields: never, request: Request): unknown;
}

export type RpcCommands = Record<string, RpcCommand>;

/** Data that is JSON already. */
export class RawJson {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export function command<Fields extends TProperties>(
  fields: Fields,
  run: (fields: Static<TObject<Fields>>, request: Request) => unknown,
): RpcCommand {
  return { schema: Type.Object<TProperties>(fields), run };
}

export const Text = Type.String();
export const MaybeText = Type.Optional(Text);
export const MaybeFlag = Type.Optional(Type.Boolean());
