import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { callActor } from "../../../events/actor-names.ts";
import { asContent, messageText, toolCallsOf } from "../../../events/content.ts";
import type { AssistantMessage, Message, ToolCall } from "../../../events/messages.ts";
import type { Activity } from "../../../projections/activity.ts";
import { sessionPathsIn } from "../../../projections/inspect/headline.ts";
import { badEndOf, isFailure } from "../../../projections/inspect/marks.ts";
import type { Span } from "../../../projections/inspect/spans.ts";
import { callSubject, plural } from "../../../projections/inspect/words.ts";
import { placedMessages } from "../../../projections/live-context.ts";
import { reachesModel } from "../../../projections/messages.ts";
import { allCalls, type OpenCall } from "../../../projections/open-calls.ts";
import type { Moment } from "../model/recording.ts";
import { Json } from "./json.tsx";
import { classes, LongText, Panel, Pending, Picture, RecordLink, SubagentLink, type Viewing } from "./parts.tsx";

const PAGE_MESSAGES = 16;

function Call({ call }: { call: ToolCall }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <div class="call">
      <button type="button" class="fold" aria-expanded={isOpen} onClick={(): void => setOpen(!isOpen)}>
        <b>{call.name}</b> {callSubject(call)}
      </button>
      {isOpen && <Json value={call.arguments} />}
    </div>
  );
}

function blocksOf(content: AssistantMessage["content"] | ReturnType<typeof asContent>, isOutput: boolean): VNode[] {
  return content.map((block, nth) => {
    const key = `${block.type}${nth}`;
    if (block.type === "image") return <Picture key={key} image={block} />;
    if (block.type === "toolCall") return <Call key={key} call={block} />;
    if (block.type === "thinking") return <LongText key={key} text={block.thinking} lines={3} class="thinking" />;
    return <LongText key={key} text={block.text} lines={isOutput ? 6 : 16} class={isOutput ? "output" : undefined} />;
  });
}

function titleOf(message: Message): string {
  const titles = {
    user: "user",
    bashExecution: "user's command",
    compactionSummary: "compaction",
    branchSummary: "branch summary",
  };
  if (message.role === "assistant") return message.model || "assistant";
  if (message.role === "toolResult") return `${message.toolName} ${message.isError ? "error" : "result"}`;
  return message.role === "custom" ? message.customType : titles[message.role];
}

function Card(props: { kind: string; title: string; note?: ComponentChildren; children?: ComponentChildren }): VNode {
  return (
    <article class={`message ${props.kind}`}>
      <h2>
        {props.title} <span>{props.note}</span>
      </h2>
      {props.children}
    </article>
  );
}

function MessageCard({
  view,
  message,
  note,
  kind,
  children,
}: Viewing & { message: Message; note: ComponentChildren; kind?: string; children?: ComponentChildren }): VNode {
  const isOutput = message.role === "toolResult" || message.role === "bashExecution";
  const content =
    "content" in message && typeof message.content !== "string" ? message.content : asContent(messageText(message));
  const failure = message.role === "assistant" && message.errorMessage;
  const title = [titleOf(message), badEndOf(message)].filter(Boolean).join(": ");
  return (
    <Card kind={classes(`role-${message.role}`, isFailure(message) && "bad", kind)} title={title} note={note}>
      {blocksOf(content, isOutput)}
      {children}
      {failure && <LongText text={failure} class="failure" />}
      {message.role === "toolResult" &&
        sessionPathsIn(message.details).map((path) => <SubagentLink key={path} view={view} path={path} />)}
    </Card>
  );
}

function Rewriting({ view, span }: Viewing & { span?: Span }): VNode | null {
  const { rewritten } = span ?? {};
  if (!span || !rewritten || view.recording.log.indexOf(rewritten.seq) > view.index) return null;
  return (
    <p class="call rewriting">
      {rewritten.by} changed {rewritten.was} to <b>{span.detail}</b> (
      <RecordLink view={view} seq={rewritten.seq} tab="record" />)
    </p>
  );
}

function stageOf({ isAsking, stage }: OpenCall): string {
  return isAsking
    ? "waits for approval"
    : stage === "proposed"
      ? "not started"
      : stage === "launched"
        ? "running"
        : "finished";
}

/** What has not entered the conversation yet: a reply that streams, calls that run, messages that wait. */
function UnderWay({ view, activity: { turn, calls, queue, summary } }: Viewing & { activity: Activity }): VNode {
  const streamed = turn?.streamed.map(({ text }) => text).join("");
  const ending = view.isAtEnd ? view.openEnding : undefined;
  return (
    <>
      {turn && !turn.replied && (
        <Card kind="role-assistant open" title="assistant" note={ending ?? "replying"}>
          {streamed && <LongText text={streamed} lines={40} />}
        </Card>
      )}
      {allCalls(calls).map(
        (open) =>
          open.stage !== "answered" && (
            <Card
              key={open.actor}
              kind={classes("role-toolResult open", open.parent && "nested")}
              title={`${open.call.name} ${callSubject({ arguments: open.args })}`}
              note={(!open.result && ending) || stageOf(open)}
            >
              {blocksOf(
                open.result?.content ?? asContent((open.isAsking ? open.judgement?.reason : open.tail) ?? []),
                true,
              )}
            </Card>
          ),
      )}
      {summary && <Card kind="role-compactionSummary open" title="summary" note={ending ?? "being written"} />}
      {queue.flatMap(({ id, lane, messages }) =>
        messages.map((message, nth) => (
          <MessageCard key={`${id}.${nth}`} view={view} message={message} kind="open" note={`queued: ${lane}`} />
        )),
      )}
    </>
  );
}

export function ConversationTab({ view, moment: { state, index } }: Viewing & { moment: Moment }): VNode {
  const panel = useRef<HTMLDivElement>(null);
  const [shown, setShown] = useState(PAGE_MESSAGES);
  useLayoutEffect(() => panel.current?.scrollTo(0, panel.current.scrollHeight), [state]);
  if (!state) return <Pending view={view} />;
  const { folds, outline } = view.recording;
  const placed = placedMessages(state.branch);
  return (
    <Panel label="Conversation" inner={panel}>
      {placed.length > shown && (
        <button type="button" class="plain wide" onClick={(): void => setShown(shown * 4)}>
          {plural(placed.length - shown, "earlier message")}
        </button>
      )}
      {!placed.length && <p class="pending">Nothing has been said yet.</p>}
      {placed.slice(-shown).map(({ message, entry }) => {
        const { index: origin, actor = "" } = folds.origins.get(entry.id) ?? {};
        const calls = message.role === "assistant" ? toolCallsOf(message) : [];
        const note = (
          <>
            {!reachesModel(message) && "not sent to the model · "}
            <RecordLink view={view} seq={view.recording.sourceOf(entry.id)} tab="record" />
          </>
        );
        return (
          <MessageCard
            key={entry.id}
            view={view}
            message={message}
            note={note}
            kind={origin === index ? "fresh" : undefined}
          >
            {calls.map(({ id }, nth) => (
              <Rewriting key={id} view={view} span={outline.timeline.byName.get(callActor(actor, nth))} />
            ))}
          </MessageCard>
        );
      })}
      <UnderWay view={view} activity={state.activity} />
    </Panel>
  );
}
