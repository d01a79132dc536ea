import type { EntryDraft } from "../../../events/entries.ts";
import type { Message } from "../../../events/messages.ts";
import type { ModelSpec, ToolSpec } from "../../../events/model.ts";
import type { Policy } from "../../../events/policy.ts";
import type { Branch } from "../../../projections/branch.ts";
import { maskSecrets } from "../../../tools/secrets.ts";
import type { SessionActor } from "../../kernel/index.ts";
import { HOOK_NAMES, type HookSet } from "../../kernel/index.ts";
import type { Environment } from "./environment.ts";
import { Toolbox } from "./toolbox.ts";

const ANSWER_TRIES = 4;
const ANSWER_INSTRUCTION =
  "A program will read your final reply. Use tools as needed, then reply with one JSON value and nothing else. " +
  "It must fit this JSON Schema:";

export function isSameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** All that reaches a request or a guard from outside the log. Each part is recorded when it changes. */
export class Loadout {
  readonly tools: Toolbox;
  hooks: readonly HookSet[] = [];
  /** Asked before each request for messages that join it. */
  readonly noteSources: Set<() => Message[]> = new Set();
  answerSchema?: Record<string, unknown>;
  readonly #sections = new Map<string, string>();
  readonly #environment: Environment;
  #isStale = true;
  /** The model that the recorded policy was made for. */
  #policyModel?: ModelSpec;

  constructor(environment: Environment) {
    this.#environment = environment;
    this.tools = new Toolbox(environment.selectTools, () => this.invalidate());
  }

  get promptSections(): string[] {
    const answer = this.answerSchema ? [`${ANSWER_INSTRUCTION}\n${JSON.stringify(this.answerSchema)}`] : [];
    return [...this.#sections.values(), ...answer];
  }

  invalidate(): void {
    this.#isStale = true;
  }

  setSection(key: string, text: string | undefined): void {
    if (text) this.#sections.set(key, text);
    else this.#sections.delete(key);
    this.invalidate();
  }

  /** Takes over the choice of tools that was made at this point of the tree. */
  adopt({ tools, inactiveTools = [] }: Branch): void {
    if (tools)
      this.tools.adopt(
        tools.map(({ name }) => name),
        inactiveTools,
      );
    this.invalidate();
  }

  systemPrompt(): string {
    return this.#environment.systemPrompt(this.tools.declared(), this.promptSections);
  }

  policy(model: ModelSpec | undefined): Policy {
    return {
      ...this.#environment.policy(model),
      hooks: HOOK_NAMES.filter((name) => this.hooks.some((party) => party[name])),
      canRecall: this.tools.declared().some(({ recalls }) => recalls),
      answer: this.answerSchema && { schema: this.answerSchema, maxTries: ANSWER_TRIES },
    };
  }

  recordPolicy(actor: SessionActor): void {
    if (!actor.isOpen) return;
    // The tools on offer depend on the model.
    if (this.#policyModel !== actor.state.branch.model) this.invalidate();
    this.#policyModel = actor.state.branch.model;
    const policy = this.policy(this.#policyModel);
    if (!isSameJson(policy, actor.state.activity.policy)) actor.dispatch({ type: "policy.changed", policy });
  }

  recordNotes(actor: SessionActor): void {
    const messages = [...this.noteSources].flatMap((source) => source());
    if (messages.length) actor.dispatch({ type: "message.queued", lane: "aside", messages });
  }

  record(actor: SessionActor): void {
    const { branch } = actor.state;
    if (this.#isStale || branch.model !== this.#policyModel) this.recordPolicy(actor);
    if (!this.#isStale) return;
    const specs = this.tools
      .declared()
      .map(({ name, description, parameters }): ToolSpec => ({ name, description, parameters }));
    const [tools, text] = maskSecrets<[ToolSpec[], string]>(
      [specs, this.systemPrompt()],
      this.#environment.models.secrets(),
    );
    const append = (entry: EntryDraft): unknown => actor.dispatch({ type: "entry.appended", entry });
    if (!isSameJson(tools, branch.tools)) append({ type: "tools", tools, inactive: this.tools.inactiveNames() });
    if (text !== branch.systemPrompt) append({ type: "systemPrompt", text });
    this.#isStale = false;
  }
}
