import type { SessionActor } from "../../kernel/index.ts";

const kernels = new WeakMap<object, SessionActor>();

/** The way from a session to its kernel. This room's entry file does not offer it. */
export function kernelOf(session: object): SessionActor {
  return kernels.get(session) as SessionActor;
}

export function giveKernel(session: object, kernel: SessionActor): void {
  kernels.set(session, kernel);
}
