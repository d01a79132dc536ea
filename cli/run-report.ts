import type { RunResult } from "../actors/sdk/index.ts";
import { chartOf } from "../events/actor-names.ts";
import { costWords, elapsed, mainArgument, oneLine, plural } from "../events/common/wording.ts";
import { addUsage, NO_USAGE, textOf } from "../events/content.ts";
import type { Entry } from "../events/entries.ts";
import type { FactOf } from "../events/facts.ts";
import type { Usage } from "../events/messages.ts";
import { NOTHING_TO_COMPACT } from "../machines/summary.ts";
import { blamesIn } from "../projections/blames.ts";
import { changesOf, restorationsOf } from "../projections/file-changes.ts";
import { closingLine, isChangeOfRun } from "../projections/history/closing-line.ts";
import type { Delta, News } from "../projections/news.ts";
import { callAt } from "../projections/open-calls.ts";
import { isDenial, type Refusal, refusalIn } from "../projections/refusals.ts";
import type { Change } from "../projections/state.ts";
import { usageOf } from "../projections/totals.ts";

export interface Tally {
  turns: number;
  cost: number;
  usage: Omit<Usage, "cost">;
  files: string[];
  denied: Refusal[];
}

interface Audience {
  warn(line: string): void;
  progress?(line: string): void;
  tellsRetries: boolean;
}

const lineOf = (tool: string, args: Record<string, unknown>): string =>
  `${tool} ${oneLine(mainArgument(args) ?? JSON.stringify(args))}`;

/** What the runs of this process did, for a script to read and for a person to watch. */
export class RunReport {
  /** The last run that settled, whoever started it. */
  last: RunResult = { outcome: "completed", text: "" };
  /** The answer that fitted the schema in the last run. */
  answer?: { value: unknown };
  readonly #startedAt = Date.now();
  readonly #changers: Entry[] = [];
  readonly #denied: Refusal[] = [];
  readonly #warn: Audience["warn"];
  readonly #progress: Audience["progress"];
  readonly #tellsRetries: boolean;
  #replyText = "";
  /** The turn began in this process, and is no leftover of a crash. */
  #isOwnTurn = false;
  #turns = 0;
  #usage = NO_USAGE;

  constructor({ warn, progress, tellsRetries }: Audience) {
    this.#tellsRetries = tellsRetries;
    this.#warn = warn;
    this.#progress = progress;
  }

  get tally(): Tally {
    const { cost, ...usage } = this.#usage;
    const files = restorationsOf([], this.#changers.flatMap(changesOf)).map(({ path }) => path);
    return { turns: this.#turns, cost: cost.total, usage, files: files.sort(), denied: this.#denied };
  }

  get closingLine(): string | undefined {
    return closingLine(this.#changers);
  }

  hear(news: News): void {
    if (news.delta) this.#notePassing(news.delta);
    else for (const change of news.changes) this.#take(change);
  }

  #take(change: Change): void {
    const { happening, before, added } = change;
    const refusal = refusalIn(change);
    if (refusal) this.#noteRefusal(refusal);
    for (const entry of added) this.#count(entry);
    for (const blame of blamesIn(happening)) this.#notePassing(blame);
    switch (happening.type) {
      case "trace.started":
        this.answer = undefined;
        break;
      case "turn.started":
      case "turn.ended":
        this.#isOwnTurn = happening.type === "turn.started";
        break;
      case "answer.checked":
        if (!happening.problem) this.answer = { value: happening.value ?? null };
        break;
      case "tool.launched": {
        const open = this.#progress && callAt(before.activity.calls, happening.actor);
        if (open) this.#progress?.(`> ${lineOf(open.call.name, open.args)}`);
        break;
      }
      case "notice.raised":
        this.#warn(happening.message);
        break;
      case "retry.scheduled": {
        const { actor, errorMessage, attempt, maxAttempts, delayMs } = happening;
        if (this.#tellsRetries && chartOf(actor) !== "summary")
          this.#warn(`${errorMessage} Retry ${attempt} of ${maxAttempts} in ${(delayMs / 1000).toFixed(1)} s.`);
        break;
      }
      case "summary.started":
        this.#progress?.("Summarising the conversation");
        break;
      case "summary.ended": {
        const { errorMessage } = happening;
        if (errorMessage && errorMessage !== NOTHING_TO_COMPACT && before.activity.summary?.cause !== "branch")
          this.#warn(`The conversation was not compacted. ${errorMessage}`);
        break;
      }
      case "trace.settled":
        this.#settle(happening);
        break;
    }
  }

  #notePassing(delta: Delta): void {
    if (delta.type === "notice") this.#warn(delta.message);
    else if (delta.type === "extension.failed")
      this.#warn(`${delta.extension} failed in ${delta.doing}: ${delta.error}`);
    else if (delta.type === "log.failed") {
      this.#warn(delta.reason);
      if (delta.wasRunning) this.last = { outcome: "failed", reason: delta.reason, text: this.#replyText };
    }
  }

  #settle({ outcome, reason }: FactOf<"trace.settled">): void {
    // A run that a crash left open is not this process's.
    if (outcome !== "interrupted") this.last = { outcome, reason, text: this.#replyText };
    if (!this.#progress) return;
    const spent = `${plural(this.#turns, "turn")}, ${elapsed(Date.now() - this.#startedAt)}, ${costWords(this.#usage)}`;
    this.#progress(`Run ${outcome}: ${spent}, ${plural(this.tally.files.length, "file")} changed`);
  }

  #count(entry: Entry): void {
    const usage = usageOf(entry);
    if (usage) this.#usage = addUsage(this.#usage, usage);
    if (entry.type !== "message") return;
    const { message } = entry;
    if (isChangeOfRun(entry)) this.#changers.push(entry);
    if (message.role === "assistant" && message.stopReason !== "error") this.#turns++;
    if (message.role === "assistant" && this.#isOwnTurn) this.#replyText = textOf(message.content);
    if (!this.#progress) return;
    if (message.role === "assistant" && message.stopReason === "toolUse" && textOf(message.content).trim())
      this.#progress(oneLine(textOf(message.content)));
    if (message.role === "toolResult" && message.isError && !isDenial(entry.refused))
      this.#progress(`${message.toolName} failed: ${oneLine(textOf(message.content).trim().split("\n").at(-1) ?? "")}`);
  }

  #noteRefusal(refusal: Refusal): void {
    this.#denied.push(refusal);
    this.#warn(`Refused: ${lineOf(refusal.tool, refusal.arguments)} (${oneLine(refusal.reason)})`);
  }
}
