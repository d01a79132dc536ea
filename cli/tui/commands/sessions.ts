import { setImmediate } from "node:timers/promises";
import { FileExistsError } from "../../../actors/archive/index.ts";
import { eachInTurn, exportSession, type Session } from "../../../actors/sdk/index.ts";
import { UserError } from "../../../events/common/errors.ts";
import { plural } from "../../../events/common/wording.ts";
import { referenceOf } from "../../../events/model.ts";
import type { LogRecord } from "../../../events/records.ts";
import { type Bill, billing } from "../../../projections/bill.ts";
import { absolutePath } from "../../../tools/files/paths.ts";
import { billFacts, unpricedWords } from "../../money-text.ts";
import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";
import { offerToGoOn } from "../recovery.ts";
import { inertLine } from "../text/inert.ts";
import { theme } from "../theme/theme.ts";
import { shortPath } from "../transcript/format.ts";
import { confirm } from "../widgets/dialogs.ts";
import { factRows } from "../widgets/facts.ts";

function pathIn({ agent }: App, args: string): string {
  return absolutePath(agent.cwd, args.replace(/^(["'])(.*)\1$/, "$2"));
}

function* recordsWhileOpen(session: Session): Generator<LogRecord> {
  if (!session.isOpen) return;
  for (const record of session.records()) {
    yield record;
    if (!session.isOpen) return;
  }
}

/** The bill takes the whole log, so in a long session it follows the rest. */
function showSession({ session, stage }: App): void {
  const { usage, userMessages, assistantMessages, toolCalls } = session.state.totals;
  const { contextUsage, model } = session;
  const number = (value: number): string => value.toLocaleString("en");
  const sent = usage.input + usage.cacheRead + usage.cacheWrite;
  const known = {
    Name: session.name,
    Id: session.id,
    File: session.path ? shortPath(session.path) : "none: this session is not saved",
    Model: model && referenceOf(model),
    Messages: `${plural(userMessages, "prompt")}, ${plural(assistantMessages, "reply", "replies")}, ${plural(toolCalls, "tool call")}`,
    Tokens: `${number(sent)} in, ${number(usage.output)} out`,
    Cache:
      usage.input < sent &&
      `${number(usage.cacheRead)} read (${Math.floor((100 * usage.cacheRead) / sent)}%), ${number(usage.cacheWrite)} written`,
    Context:
      contextUsage &&
      `${contextUsage.isEstimate ? "about " : ""}${number(contextUsage.tokens)} of ${number(contextUsage.contextWindow)} tokens`,
  };
  const factsWith = (bill?: Bill): (readonly [string, string])[] => {
    const unpriced = bill && bill.unpricedRequests > 0 && unpricedWords(bill);
    const cost = [(usage.cost.total > 0 || (bill && !unpriced)) && `$${usage.cost.total.toFixed(4)}`, unpriced];
    return Object.entries({ ...known, Cost: cost.filter(Boolean).join(", and ") }).flatMap(([name, value]) =>
      value ? [[name, inertLine(value)] as const] : [],
    );
  };
  let facts = factsWith();
  let split: ReturnType<typeof billFacts> | undefined;
  stage.show((width) => [
    theme.bold("Session"),
    ...factRows(facts, width),
    ...(split ? [] : ["", theme.fg("dim", "Adding up the cost…")]),
    ...(split?.length ? ["", theme.bold("Where the money went"), ...factRows(split, width)] : []),
  ]);
  void stage.attempt(async () => {
    // The facts are drawn first.
    await setImmediate();
    const { bill, add } = billing(session.state.header);
    await eachInTurn(recordsWhileOpen(session), add);
    [facts, split] = [factsWith(bill), billFacts(bill)];
    stage.requestRender();
  });
}

async function exportTo(app: App, args: string): Promise<void> {
  const path = args ? pathIn(app, args) : undefined;
  const written = await exportSession(app.agent, { path }).catch(async (error) => {
    if (!(error instanceof FileExistsError)) throw error;
    const question = { title: "Replace this file?", message: error.path, start: false };
    return (
      (await confirm(app.stage.layers, question)) && exportSession(app.agent, { path: error.path, overwrite: true })
    );
  });
  if (written) app.stage.notify(`Exported to ${shortPath(written, app.agent.cwd)}`);
}

export const commands: SlashCommand[] = [
  {
    name: "new",
    description: "Start a new session",
    async run({ agent, outbox, stage }): Promise<void> {
      outbox.takeBack();
      if (!(await agent.newSession()).cancelled) stage.flash("New session");
    },
  },
  {
    name: "resume",
    description: "Go back to another session",
    async run(app): Promise<void> {
      if (await (await import("../pickers/sessions.ts")).resumeSession(app)) await offerToGoOn(app);
    },
  },
  {
    name: "continue",
    description: "Go on after a crash, an abort, a failure or a limit",
    isLong: true,
    givesWay: true,
    async run({ session }): Promise<void> {
      if (!session.isIdle || !session.canResume) throw new UserError("There is nothing to go on with.");
      await session.resume();
    },
  },
  {
    name: "name",
    argumentHint: "[name]",
    description: "Name this session",
    run({ session, stage }, name): void {
      if (name) session.setName(name);
      stage.notify(
        session.name
          ? `This session is named "${session.name}".`
          : "This session has no name. /name <name> gives it one.",
      );
    },
  },
  { name: "session", description: "Show this session's file, tokens and cost", run: showSession },
  {
    name: "compact",
    argumentHint: "[focus]",
    description: "Summarise the older part of the conversation",
    isLong: true,
    async run({ session, outbox }, instructions): Promise<void> {
      outbox.takeBack();
      // Once it has begun, the transcript tells how it ends.
      const begun = (): number | undefined => session.state.activity.counts.summary;
      const before = begun();
      await session.compact(instructions || undefined).catch((error) => begun() !== before || Promise.reject(error));
    },
  },
  {
    name: "import",
    argumentHint: "<file>",
    description: "Open a session file, from reprise or Pi",
    async run(app, args): Promise<void> {
      if (!args) throw new UserError("Name the file: /import <file>");
      if (!(await app.agent.switchSession(pathIn(app, args))).cancelled) await offerToGoOn(app);
    },
  },
  { name: "export", argumentHint: "[file]", description: "Save this session as .html, .md or .jsonl", run: exportTo },
];
