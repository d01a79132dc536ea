import { setImmediate } from "node:timers/promises";
import type { MoveOptions } from "../../../actors/sdk/index.ts";
import { targetAt } from "../../../actors/sdk/index.ts";
import { UserError } from "../../../events/common/errors.ts";
import { plural } from "../../../events/common/wording.ts";
import { messageText } from "../../../events/content.ts";
import type { Entry } from "../../../events/entries.ts";
import { entriesOf } from "../../../projections/branch.ts";
import { changesOf, fileHistories } from "../../../projections/file-changes.ts";
import { Tree } from "../../../projections/tree.ts";
import { listText } from "../../moved-text.ts";
import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";
import { shortPath } from "../transcript/format.ts";
import { MAX_LISTED, redo, reportFiles, reportMove, stopRun, undo } from "../undoing.ts";
import { askLine, choose } from "../widgets/dialogs.ts";

/** Undefined if the user backs out. */
async function askAboutFiles({ agent, stage }: App, entries: Entry[]): Promise<boolean | undefined> {
  const items = [...fileHistories(entries.flatMap(changesOf)).keys()].map((path) => shortPath(path, agent.cwd));
  if (items.length === 0) return false;
  const heading = `The session changed ${plural(items.length, "file")} between here and there:`;
  return choose(stage.layers, { title: "Bring the files along?", message: listText({ heading, items }, MAX_LISTED) }, [
    { value: false, label: "No", description: "leave them as they are now" },
    { value: true, label: "Yes", description: "put them as they were at that point" },
  ]);
}

/** Asks what should come along from the entries that are left. Undefined if the user backs out. */
async function askAboutMove(app: App, left: Entry[], entered: Entry[]): Promise<MoveOptions | undefined> {
  const {
    agent,
    stage: { layers },
  } = app;
  const options: MoveOptions = {};
  if (left.some(({ type }) => type === "message") && !agent.settings.current.branchSummary?.skipPrompt) {
    const summary = await choose(layers, { title: "Summarise the branch that you leave?" }, [
      { value: "none", label: "No summary" },
      { value: "plain", label: "Summarise", description: "the model keeps what it learned there" },
      { value: "focused", label: "Summarise with instructions" },
    ]);
    if (summary === "focused") options.instructions = await askLine(layers, { title: "What should the summary keep?" });
    if (!summary || (summary === "focused" && options.instructions === undefined)) return undefined;
    options.summarize = summary !== "none";
  }
  options.withFiles = await askAboutFiles(app, [...left, ...entered]);
  return options.withFiles === undefined ? undefined : options;
}

/** The part of the branch that is in memory. */
function latestPart({ session }: App): Tree {
  const tree = new Tree();
  for (const entry of entriesOf(session.state.branch)) tree.add(entry);
  return tree;
}

/** A long log takes a second or so to read, so the picker opens on the latest part and gets the rest when it can. */
async function pickEntry(app: App): Promise<Entry | undefined> {
  const { session, stage, agent } = app;
  const { TreePicker } = await import("../pickers/tree.ts");
  const reading = session.prepareTree();
  const isRead = await Promise.race([reading.then(() => true), setImmediate(false)]);
  let tree = isRead ? session.tree() : latestPart(app);
  const { leafId } = session.state.branch;
  const labelOf = (id: string): string | undefined => tree.labelOf(id)?.label;
  const editLabel = ({ id }: Entry): Promise<void> =>
    stage.attempt(async () => {
      const label = await askLine(stage.layers, { title: "Label", text: labelOf(id), placeholder: "Empty for none" });
      await reading;
      if (label !== undefined) session.setLabel(id, label.trim() || undefined);
    });
  return stage.layers.open<Entry>((done) => {
    const filter = agent.settings.current.treeFilterMode ?? "default";
    const picker = new TreePicker({ leafId, filter, labelOf, editLabel, copy: (text): void => stage.copy(text), done });
    picker.show(isRead ? tree.entries() : tree.pathTo(leafId), isRead);
    if (isRead) return picker;
    void stage.attempt(async () => {
      await reading;
      if (!session.isOpen) return;
      tree = session.tree();
      picker.show(tree.entries(), true);
      stage.requestRender();
    });
    return picker;
  });
}

async function browseTree(app: App): Promise<void> {
  const { session, stage } = app;
  if (session.state.totals.messages === 0) throw new UserError("This session has no messages yet.");
  const entry = await pickEntry(app);
  if (!entry) return;
  const { isConversation } = await import("../pickers/tree.ts");
  await session.prepareTree();
  const tree = session.tree();
  const { toId } = targetAt(entry);
  const { left, entered } = tree.between(session.state.branch.leafId, toId);
  if (entered.length === 0 && !left.some(isConversation)) return stage.flash("You are there already");
  const options = await askAboutMove(app, left, entered);
  if (!options) return browseTree(app);
  await stopRun(app);
  reportMove(
    app,
    await session.navigate(entry.id, options),
    "Moved. The branch that you left is still in /tree.",
    options.withFiles ?? false,
  );
}

async function fork(app: App): Promise<void> {
  const { session, stage, agent } = app;
  await session.prepareTree();
  const prompts = session
    .tree()
    .pathTo(session.state.branch.leafId)
    .flatMap((entry) =>
      entry.type === "message" && entry.message.role === "user"
        ? { value: entry.id, label: messageText(entry.message).slice(0, 400) }
        : [],
    );
  if (prompts.length === 0) throw new UserError("This session has no prompt to fork from.");
  const id = await choose(
    stage.layers,
    { title: "Fork from before which prompt?", start: prompts.at(-1)?.value },
    prompts,
  );
  if (!id) return;
  const withFiles = await askAboutFiles(app, session.tree().between(session.state.branch.leafId, id).left);
  if (withFiles === undefined) return;
  app.outbox.takeBack();
  const { cancelled, text = "", files = {} } = await agent.fork(id, "before", { withFiles });
  if (cancelled) return;
  stage.restoreDraft(text);
  reportFiles(app, files, "Forked into a new session.");
}

export const commands: SlashCommand[] = [
  { name: "tree", description: "Move to any point of this session", isLong: true, run: browseTree },
  { name: "fork", description: "Start a new session from an earlier prompt", run: fork },
  {
    name: "clone",
    description: "Copy this branch into a new session",
    async run({ agent, stage, outbox }): Promise<void> {
      outbox.takeBack();
      if (!(await agent.clone()).cancelled) stage.notify("Cloned into a new session.");
    },
  },
  {
    name: "undo",
    description: "Take back the last prompt, and its changes to files",
    givesWay: true,
    run: undo,
  },
  {
    name: "redo",
    description: "Reverse the last /undo",
    givesWay: true,
    run: redo,
  },
];
