import { chartOf } from "../../../events/actor-names.ts";
import { oneLine } from "../../../events/common/wording.ts";
import { textOf } from "../../../events/content.ts";
import type { ToolCall, ToolResult } from "../../../events/messages.ts";
import type { Happening } from "../../../projections/activity.ts";
import { callSubject, plural } from "../../../projections/inspect/words.ts";
import { allCalls, callAt } from "../../../projections/open-calls.ts";
import type { Change } from "../../../projections/state.ts";
import type { Session } from "../session/session.ts";
import type { Difference, Relocation } from "./compare.ts";
import type { Reply, Script, ScriptedCall } from "./script.ts";

export interface RerunResult {
  /** How many results agreed. */
  same: number;
  difference?: Difference;
}

function titleOf(call: ToolCall): string {
  return `${call.name} ${callSubject(call)}`.trim();
}

/** Whoever takes the session through the script's actions. */
interface Driver {
  isOver(): boolean;
  isAbortNext(): boolean;
  abortNow(): void;
  stop(): void;
  onSame?(title: string): void;
}

/** Holds what a session does against the script, and gives it the script's answers. */
export class Examiner {
  readonly result: RerunResult = { same: 0 };
  readonly #session: Session;
  readonly #script: Script;
  readonly #relocation: Relocation;
  readonly #driver: Driver;
  #runs = 0;
  #asker = "";

  constructor(session: Session, script: Script, relocation: Relocation, driver: Driver) {
    [this.#session, this.#script, this.#relocation, this.#driver] = [session, script, relocation, driver];
  }

  #compare(difference: Difference): boolean {
    if (this.#driver.isOver()) return false;
    if (difference.inLog === difference.inRerun) return true;
    this.result.difference = difference;
    this.#driver.stop();
    return false;
  }

  #agree(title: string): void {
    this.result.same++;
    this.#driver.onSame?.(title);
  }

  /** A command that was cancelled has no result to hold another against, and might never end. */
  async runShell(seq: number): Promise<void> {
    const logged = this.#script.shells.get(seq);
    if (!logged) return;
    const found = await this.#session.bash(this.#relocation.move(logged.command), logged);
    const [inLog = "", inRerun = ""] = [logged, found].map((result) => this.#relocation.shellText(result));
    const title = `! ${oneLine(logged.command)}`;
    if (this.#compare({ seq, what: `the output of ${title}`, inLog, inRerun })) this.#agree(title);
  }

  nextReply(): Reply | undefined {
    const replies = this.#script.replies.get(this.#asker) ?? [];
    // A transcript of another length may need more pieces than the log has summaries for.
    const reply = chartOf(this.#asker) === "summary" && replies.length === 1 ? replies[0] : replies.shift();
    if (reply) return this.#relocation.move(reply);
    if (this.#driver.isAbortNext()) this.#driver.abortNow();
    else
      this.#compare({
        seq: this.#nearestSeq,
        what: "the course of the run",
        inLog: "No model call.",
        inRerun: `A model call, by ${this.#asker}.`,
      });
    return undefined;
  }

  get #nearestSeq(): number {
    return this.#script.endings[this.#runs]?.seq ?? this.#script.actions.at(-1)?.seq ?? 0;
  }

  #loggedCall(id: string): ScriptedCall | undefined {
    return this.#script.calls.get(
      allCalls(this.#session.state.activity.calls).find(({ call }) => call.id === id)?.actor ?? "",
    );
  }

  /** What the user said to a plan comes from the log, like all that they did. */
  async answerOfUser(id: string): Promise<ToolResult> {
    return this.#loggedCall(id)?.result ?? { content: [] };
  }

  /** A call that nobody approved is refused again, in the same words, whatever the rules are now. */
  refusalOf(toolCall: ToolCall): { block: true; reason: string } | undefined {
    const logged = this.#loggedCall(toolCall.id);
    return logged?.approval === "withheld" ? { block: true, reason: textOf(logged.result?.content ?? "") } : undefined;
  }

  check({ happening, before, after }: Change): void {
    if (happening.type === "request.built") this.#asker = happening.actor;
    if (happening.type === "trace.settled") this.#checkEnding(happening, after.activity.counts.turn ?? 0);
    if (happening.type !== "tool.asked" && happening.type !== "tool.launched" && happening.type !== "tool.answered")
      return;

    const { actor, type } = happening;
    const open = callAt(before.activity.calls, actor);
    if (!open) return;
    const logged = this.#script.calls.get(actor);
    const title = titleOf(open.call);
    const differ = (inRerun: string): boolean => {
      const inLog = logged?.result
        ? this.#relocation.resultText(logged.result, logged.isTimed ?? false)
        : "No such call.";
      return this.#compare({
        seq: logged?.seq ?? this.#nearestSeq,
        what: `the result of ${title} (${actor})`,
        inLog,
        inRerun,
      });
    };
    if (type === "tool.asked" && logged?.approval === "given")
      void this.#session.decide(actor, { allow: true }).catch(() => {});
    else if (logged?.wasCut || (!logged && this.#script.calls.get(open.parent ?? "")?.wasCut)) {
      if (type === "tool.asked" || (type === "tool.launched" && !logged?.wasLaunched)) this.#driver.abortNow();
    } else if (type === "tool.asked") differ(`It was not run: ${open.judgement?.reason} The log has no approval.`);
    else if (type === "tool.launched") {
      if (!logged?.wasLaunched) differ("Nothing refuses the call now. The rerun stopped before it ran.");
    } else if (differ(this.#relocation.resultText(open.result ?? { content: [] }, logged?.isTimed ?? false)))
      this.#agree(title);
  }

  #checkEnding({ outcome }: Happening & { type: "trace.settled" }, turns: number): void {
    const logged = this.#script.endings[this.#runs];
    const words = (ending: string | undefined, count: number): string =>
      `${logged?.outcome ? ending : "ended"} after the session's ${plural(count, "turn")}`;
    if (logged) {
      const [inLog, inRerun] = [words(logged.outcome, logged.turns), words(outcome, turns)];
      this.#compare({ seq: logged.seq, what: "how the run ends", inLog, inRerun });
    }
    this.#runs++;
  }
}
