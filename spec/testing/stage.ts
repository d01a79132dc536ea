import type { Journal } from "../../actors/kernel/journal/journal.ts";
import type { Session } from "../../actors/sdk/session/session.ts";
import type { SimulatedProcess } from "./process.ts";

/** Every file of a project, by its path. A link's text is its target. */
export type Snapshot = ReadonlyMap<string, { text: string; mode: number }>;

/** What surrounds a simulated session: next to nothing, or the whole agent. */
export interface Stage {
  readonly cwd: string;
  readonly logPath: string;
  files(): Snapshot;
  write(path: string, text: string): void;
  version(key: string): Uint8Array | undefined;
  /** Makes a session, has the process adopt it, and resolves when a user could begin. */
  open(process: SimulatedProcess, journal: Journal): Promise<void>;
  /** Resolves when nothing more can happen unless time passes. */
  settle(): Promise<void>;
  /** Takes the last look at a session that has come to rest, and closes it. */
  finish(session: Session): Promise<void>;
  /** Lets go of what the last process held. */
  release(): Promise<void>;
  remove(): void;
}
