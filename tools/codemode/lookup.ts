import { isRecord } from "../../events/common/json.ts";
import {
  absencesOf,
  type Catalogue,
  folded,
  type Namespace,
  namespaceNamed,
  spellingsOf,
} from "../search/catalogue.ts";
import { rankTools, summaryOf } from "../search/rank.ts";
import type { Tool } from "../tool.ts";
import { MODELS_API } from "./models.ts";
import { scriptNameOf, signatureOf } from "./signatures.ts";

const MAX_NAMESPACE_LENGTH = 6000;
const MAX_INSTRUCTIONS_LENGTH = 2000;
const MAX_NAMESAKES = 5;

interface Query {
  query?: unknown;
  namespace?: unknown;
  limit?: unknown;
}

/** A tool's whole name, and that name under each alias of its namespace. */
function spellingsOfTool({ name, namespace }: Tool): string[] {
  const own = namespace && name.startsWith(namespace.name) ? folded(name.slice(namespace.name.length)) : folded(name);
  return [folded(name), ...(namespace ? spellingsOf(namespace) : []).map((spelling) => spelling + own)];
}

/** How a script finds tools: by name in any spelling, by namespace, or by a search. */
export class Lookup {
  readonly #catalogue: Catalogue;

  constructor(catalogue: Catalogue) {
    this.#catalogue = catalogue;
  }

  /** The tool that `tools.<name>` stands for. It waits for a namespace that may yet bring it. */
  async tool(name: string): Promise<Tool> {
    const [tool, ...others] = await this.#named(name);
    if (tool && others.length === 0) return tool;
    const absence = this.#namespacesOpening(name).find((namespace) => namespace.absence)?.absence;
    const near = (tool ? [tool, ...others] : rankTools(this.#catalogue.tools(), name)).slice(0, MAX_NAMESAKES);
    const advice = near.length > 0 ? `Similar ones: ${near.map(scriptNameOf).join(", ")}.` : "await api() lists them.";
    throw new Error(absence ?? `There is no tool ${name} that a script may call. ${advice}`);
  }

  async describeTool(name: string): Promise<string | undefined> {
    const [tool] = await this.#named(name);
    return tool && signatureOf(tool);
  }

  async describeNamespace(given: string): Promise<object | undefined> {
    const namespace = await this.#namespace(given);
    if (!namespace) return undefined;
    const { name, description, instructions } = namespace;
    return { name, description, instructions, tools: this.#toolsOf(namespace).map(scriptNameOf) };
  }

  async search({ query, namespace: given, limit }: Query, usualLimit: number): Promise<Tool[]> {
    const namespace = given ? await this.#namespace(String(given)) : undefined;
    if (given && !namespace) throw new Error(`There is no namespace "${given}". await api() lists them.`);
    const rank = async (patiently: boolean): Promise<Tool[]> => {
      if (!namespace) await this.#catalogue.awaitAll(patiently);
      return rankTools(namespace ? this.#toolsOf(namespace) : this.#catalogue.tools(), String(query ?? ""));
    };
    const early = await rank(false);
    return (early.length > 0 ? early : await rank(true)).slice(0, Number(limit) || usualLimit);
  }

  async api(topics: unknown[]): Promise<string> {
    if (topics.length === 0) return this.#overview();
    return (await Promise.all(topics.flat().map((topic) => this.#topic(topic)))).join("\n\n");
  }

  async #topic(topic: unknown): Promise<string> {
    if (isRecord(topic) && topic.query) return this.#hits(topic);
    const name = String(isRecord(topic) ? (topic.namespace ?? "") : topic);
    const namespace = await this.#namespace(name);
    if (namespace) return this.#listing(namespace);
    if (name === "models") return MODELS_API;
    const named = await this.#named(name);
    const tools = named.length > 0 ? named : this.#catalogue.tools().filter((tool) => tool.name.endsWith(`__${name}`));
    const signatures = tools.slice(0, MAX_NAMESAKES).map((tool) => signatureOf(tool));
    return signatures.join("\n\n") || this.#hits({ query: name });
  }

  async #hits(query: Query): Promise<string> {
    const lines = (await this.search(query, 6)).map((tool, rank) =>
      rank < 2 ? signatureOf(tool) : `// tools.${scriptNameOf(tool)}: ${summaryOf(tool.description)}`,
    );
    const absences = absencesOf(this.#catalogue).map((absence) => `// ${absence}`);
    return [lines.join("\n") || `// No tool matches ${JSON.stringify(query.query)}.`, ...absences].join("\n");
  }

  #listing(namespace: Namespace): string {
    const { name, description, instructions = "", absence } = namespace;
    const tools = this.#toolsOf(namespace);
    const signatures = tools.map((tool) => signatureOf(tool, true)).join("\n");
    const isLong = signatures.length > MAX_NAMESPACE_LENGTH;
    const advice = [
      [name, description].filter(Boolean).join(": "),
      absence,
      instructions.length > MAX_INSTRUCTIONS_LENGTH ? `describeNamespace("${name}") has instructions.` : instructions,
      isLong && `Its tools, whose signatures api(name) gives: ${tools.map(scriptNameOf).join(", ")}`,
    ];
    const comment = advice.filter(Boolean).join("\n").replace(/^/gm, "// ");
    return isLong ? comment : `${comment}\n${signatures}`;
  }

  async #overview(): Promise<string> {
    await this.#catalogue.awaitAll();
    const loose = this.#catalogue.tools().filter(({ namespace }) => !namespace);
    const lines = this.#catalogue.namespaces().map((namespace) => {
      const { name, description = "", absence } = namespace;
      return `// Namespace ${name}: ${absence ?? `${this.#toolsOf(namespace).length} tools. ${description}`}`;
    });
    return [`// Tools: ${loose.map(scriptNameOf).join(", ") || "none"}`, ...lines].join("\n");
  }

  #toolsOf({ name }: Namespace): Tool[] {
    return this.#catalogue.tools().filter(({ namespace }) => namespace?.name === name);
  }

  async #namespace(name: string): Promise<Namespace | undefined> {
    const namespace = namespaceNamed(this.#catalogue, name);
    if (namespace) await this.#catalogue.awaitNamespace(namespace.name);
    return namespace && namespaceNamed(this.#catalogue, name);
  }

  /** The namespaces that a name starts with: the one spelled exactly so, or else those spelled alike. */
  #namespacesOpening(name: string): Namespace[] {
    const all = this.#catalogue.namespaces();
    const exact = all.filter((namespace) => name.startsWith(`${namespace.name}__`));
    const isAlike = (namespace: Namespace): boolean =>
      spellingsOf(namespace).some((spelling) => folded(name).startsWith(spelling));
    return exact.length > 0 ? exact : all.filter(isAlike);
  }

  async #named(name: string): Promise<Tool[]> {
    const exact = (): Tool[] => [this.#catalogue.tool(name) ?? []].flat();
    const present = exact();
    if (present.length > 0) return present;
    const coming = this.#namespacesOpening(name).map((namespace) => this.#catalogue.awaitNamespace(namespace.name));
    await (/^(list|read)_mcp_resource/.test(name) ? this.#catalogue.awaitAll() : Promise.all(coming));
    const arrived = exact();
    if (arrived.length > 0) return arrived;
    return this.#catalogue.tools().filter((tool) => spellingsOfTool(tool).includes(folded(name)));
  }
}
