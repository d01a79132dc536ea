import type { JobProcess } from "./job-process.ts";

export interface Job {
  id: string;
  command: string;
  startedAt: number;
  /** `stopped` is by request, or because its timeout passed. */
  status: "running" | "exited" | "stopped";
  exitCode?: number;
}

export interface JobListeners {
  onStart?(job: Job): void;
  /** `report` is for the model. There is none if a call is telling it of the end, or if the job was told to stop. */
  onEnd?(job: Job, report?: string): void;
}

/** The commands that run in the background of one agent. None outlives the process. */
export class Jobs {
  readonly #listeners: JobListeners;
  readonly #all = new Map<string, JobProcess>();
  /** For each command in the foreground, the way to make a job of it. */
  readonly #movable = new Set<() => Job>();
  readonly #countEarlier: () => number;
  #lastNumber?: number;

  /** The ids go on from those of earlier jobs, which the model may still name. */
  constructor(listeners: JobListeners = {}, countEarlier: () => number = () => 0) {
    this.#listeners = listeners;
    this.#countEarlier = countEarlier;
  }

  /** Every job so far, oldest first. */
  list(): Job[] {
    return [...this.#all.values()].map(({ job }) => job);
  }

  /** Gives the next id to a process. */
  add(create: (id: string, onEnd: JobListeners["onEnd"]) => JobProcess): JobProcess {
    this.#lastNumber = (this.#lastNumber ?? this.#countEarlier()) + 1;
    const added = create(`job-${this.#lastNumber}`, this.#listeners.onEnd);
    this.#all.set(added.job.id, added);
    this.#listeners.onStart?.(added.job);
    return added;
  }

  get(id: string): JobProcess {
    const found = this.#all.get(id);
    if (found) return found;
    const known = [...this.#all.keys()].join(", ") || "none";
    throw new Error(`There is no job ${id} (known: ${known}). Jobs do not outlive the reprise that started them.`);
  }

  /** Lets `moveToBackground` take a command, until the returned function is called. */
  offer(move: () => Job): () => void {
    this.#movable.add(move);
    return (): void => void this.#movable.delete(move);
  }

  get canMoveToBackground(): boolean {
    return this.#movable.size > 0;
  }

  /** Makes a job of each command that the model is waiting for. Its call returns at once. */
  moveToBackground(): Job[] {
    const moves = [...this.#movable];
    this.#movable.clear();
    return moves.map((move) => move());
  }

  /** The end of what a job has printed, whether or not the model has read it. */
  peek(id: string): string {
    return this.get(id).log.tail();
  }

  /** Gives a listener all that a job has printed, as text, and then each new piece. Returns the way to stop. */
  follow(id: string, listener: (text: string) => void): () => void {
    return this.get(id).log.follow(listener);
  }

  /** Ends a job and all that it started. */
  async stop(id: string): Promise<Job> {
    return this.get(id).stop();
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#all.values()].map((one) => one.stop()));
  }
}
