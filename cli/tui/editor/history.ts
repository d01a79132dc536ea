const DEPTH = 200;

/** Earlier prompts, and the draft that was being written when the user went back to them. */
export class History {
  #prompts: string[] = [];
  /** Counted back from the newest. -1 is the draft. */
  #index = -1;
  #draft = "";

  add(prompt: string): void {
    this.#index = -1;
    if (prompt.trim() && prompt !== this.#prompts[0]) this.#prompts = [prompt, ...this.#prompts.slice(0, DEPTH)];
  }

  /** Whether `text` is an earlier prompt, untouched since it was recalled. */
  isShowing(text: string): boolean {
    return this.#index >= 0 && this.#prompts[this.#index] === text;
  }

  /** The text one step older or newer than `current`. An edited prompt becomes the draft. */
  step(towards: "older" | "newer", current: string): string | undefined {
    if (!this.isShowing(current)) [this.#index, this.#draft] = [-1, current];
    const index = this.#index + (towards === "older" ? 1 : -1);
    if (index < -1 || index >= this.#prompts.length) return undefined;
    this.#index = index;
    return this.#prompts[index] ?? this.#draft;
  }
}
