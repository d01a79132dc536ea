import type { EntryDraft } from "../../../events/entries.ts";
import type { Message } from "../../../events/messages.ts";
import type { ModelSpec, ToolSpec } from "../../../events/model.ts";
import type { Policy } from "../../../events/policy.ts";
import type { Branch } from "../../../projections/branch.ts";
import { maskSecrets } from "../../../tools/secrets.ts";
import type { Tool } from "../../../tools/tool.ts";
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

function takesLateTools({ model, owesReply }: Branch): boolean {
  const hasBegun = owesReply !== undefined;
  return hasBegun && Boolean(model?.amends?.includes("tools"));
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

  systemPrompt(branch: Branch): string {
    return this.#promptOf(this.#declared(branch), this.lateTools(branch));
  }

  /**
   * The tools that came after the recorded system prompt, to a model that takes them in mid-conversation. A line about
   * them there would cost the whole cache, so their advice goes into their descriptions.
   */
  lateTools(branch: Branch): Tool[] {
    if (!takesLateTools(branch)) return [];
    const tools = this.#declared(branch);
    const advising = tools.filter((tool) => tool.promptSnippet || tool.promptGuidelines?.length);
    for (let from = advising.length; from >= 0; from--) {
      const late = advising.slice(from);
      if (maskSecrets(this.#promptOf(tools, late), this.#environment.models.secrets()) === branch.systemPrompt)
        return late;
    }
    return [];
  }

  /** New tools go last where that keeps the cache, in whatever order they were switched on. */
  #declared(branch: Branch): Tool[] {
    const tools = this.tools.declared();
    if (!takesLateTools(branch)) return tools;
    const places = new Map(branch.tools?.map(({ name }, place) => [name, place]));
    const placeOf = ({ name }: Tool): number => places.get(name) ?? places.size;
    return tools.sort((a, b) => placeOf(a) - placeOf(b));
  }

  #promptOf(tools: readonly Tool[], late: readonly Tool[]): string {
    const silent = { promptSnippet: undefined, promptGuidelines: undefined };
    const shown = tools.map((tool) => (late.includes(tool) ? { ...tool, ...silent } : tool));
    return this.#environment.systemPrompt(shown, this.promptSections);
  }

  policy(model: ModelSpec | undefined): Policy {
    const schema = this.answerSchema && maskSecrets(this.answerSchema, this.#environment.models.secrets());
    return {
      ...this.#environment.policy(model),
      hooks: HOOK_NAMES.filter((name) => this.hooks.some((party) => party[name])),
      canRecall: this.tools.declared().some(({ recalls }) => recalls),
      answer: schema && { schema, maxTries: ANSWER_TRIES },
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
    const [declared, late] = [this.#declared(branch), this.lateTools(branch)];
    const specs = declared.map((tool): ToolSpec => {
      const { name, description, parameters, promptGuidelines = [] } = tool;
      return {
        name,
        description: late.includes(tool) ? [description, ...promptGuidelines].join("\n") : description,
        parameters,
      };
    });
    const [tools, text] = maskSecrets<[ToolSpec[], string]>(
      [specs, this.#promptOf(declared, late)],
      this.#environment.models.secrets(),
    );
    const append = (entry: EntryDraft): unknown => actor.dispatch({ type: "entry.appended", entry });
    if (!isSameJson(tools, branch.tools)) append({ type: "tools", tools, inactive: this.tools.inactiveNames() });
    if (text !== branch.systemPrompt) append({ type: "systemPrompt", text });
    this.#isStale = false;
  }
}
