const DEPTH = 200;

/** Earlier prompts, and the draft that was being written when the user went back to them. */
export class History {
  /** Gives those of earlier sessions, the latest first. It is not asked until they are wanted. */
  source: (() => Promise<string[]>) | undefined;
  #own: string[] = [];
  #earlier: string[] = [];
  #loading: Promise<void> | undefined;
  /** Counted back from the newest. -1 is the draft. */
  #index = -1;
  #draft = "";

  /** The latest first, each once. */
  get prompts(): string[] {
    return [...new Set([...this.#own, ...this.#earlier])];
  }

  add(prompt: string): void {
    this.#index = -1;
    if (prompt.trim()) this.#own = [prompt, ...this.#own.filter((other) => other !== prompt).slice(0, DEPTH)];
  }

  /** Takes in what `source` has now. */
  load(): Promise<void> {
    this.#loading ??= (this.source?.() ?? Promise.resolve([]))
      .then((prompts) => {
        this.#earlier = prompts;
      })
      .finally(() => {
        this.#loading = undefined;
      });
    return this.#loading;
  }

  /** The text one step older or newer than `current`. An edited prompt becomes the draft. */
  step(towards: "older" | "newer", current: string): string | undefined {
    const { prompts } = this;
    if (prompts[this.#index] !== current) [this.#index, this.#draft] = [-1, current];
    const index = this.#index + (towards === "older" ? 1 : -1);
    if (index < -1 || index >= prompts.length) return undefined;
    this.#index = index;
    return prompts[index] ?? this.#draft;
  }
}
