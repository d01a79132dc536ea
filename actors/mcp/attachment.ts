import type { Subscription } from "rxjs";
import type { Message } from "../../events/messages.ts";
import type { Catalogue } from "../../tools/search/catalogue.ts";
import type { Tool } from "../../tools/tool.ts";
import type { Agent, Session, ToolStanding } from "../sdk/index.ts";
import { catalogueOf } from "./catalogue.ts";
import { exposuresOf, type Reach } from "./exposure.ts";
import type { Fleet } from "./fleet.ts";
import { namespaceFor, Offers } from "./offers.ts";
import { promptSectionOf } from "./prompt-section.ts";
import type { Server } from "./server.ts";

const SUMMARY_TYPE = "mcp-servers";
const UNREACHABLE =
  "Some MCP tools cannot be called, since neither codemode nor tool_search is on. Switch one on, or give their server the exposure direct.";

/** Keeps one session's tools and prompt in step with the servers. */
export class Attachment {
  readonly catalogue: Catalogue;
  readonly #agent: Agent;
  readonly #session: Session;
  readonly #fleet: Fleet;
  readonly #reach: Reach;
  readonly #offers: Offers;
  /** What the user has been told already. */
  readonly #told: Set<string>;
  readonly #subscription: Subscription;
  #removals: (() => void)[] = [];

  constructor(agent: Agent, session: Session, fleet: Fleet, reach: Reach, told: Set<string>) {
    this.#agent = agent;
    this.#session = session;
    this.#fleet = fleet;
    this.#reach = reach;
    this.#told = told;
    this.#offers = new Offers(fleet);
    this.catalogue = catalogueOf(session, fleet, reach);
    session.tools.conceal(
      ({ exposure = "direct", name }) =>
        exposure === "direct" && agent.settings.current.codemode?.mode === "only" && this.#concealsBehindScripts(name),
    );
    session.addHooks({ name: "mcp", beforeTrace: () => this.#beforeTrace() });
    this.#subscription = fleet.changes$.subscribe(() => this.#update());
    this.#update();
  }

  detach(): void {
    this.#subscription.unsubscribe();
  }

  /** Forgets that the session declared a server's tools, so that a new exposure takes effect. */
  undeclare(server: Server): void {
    const { tools } = this.#session;
    const others = tools.active().filter(({ namespace }) => namespace?.name !== namespaceFor(server).name);
    const kept = others.map(({ name }) => name).filter((name) => !/^(list|read)_mcp_resource/.test(name));
    tools.choose(kept, tools.inactiveNames());
  }

  #concealsBehindScripts(name: string): boolean {
    return name !== "codemode" && name !== "tool_search" && this.#session.tools.isActive("codemode");
  }

  #hasWayIn(): boolean {
    return ["codemode", "tool_search"].some((name) => this.#session.tools.isActive(name));
  }

  /** A pattern in `--tools` only filters the tools that are reached another way, unless it leaves no such way. */
  #standingOf({ name, exposure }: Tool, hasWayIn: boolean): ToolStanding {
    const isNamed = this.#reach.namesExactly(name) || (!hasWayIn && this.#reach.matches(name));
    return exposure === "direct" || isNamed ? "active" : "unlisted";
  }

  #update(): void {
    const { tools: toolbox, state } = this.#session;
    for (const remove of this.#removals) remove();
    const tools = this.#offers.tools(state.branch.tools ?? []).filter(({ name }) => this.#reach.admitsTool(name));
    const exposures = this.#fleet.enabled.flatMap(({ entry }) => exposuresOf(entry.config));
    const needsScripts = exposures.includes("codemode") || this.#offers.problems.length > 0;
    const ways = [
      needsScripts && this.#fleet.autoEnableCodemode && "codemode",
      exposures.includes("deferred") && "tool_search",
    ];
    this.#removals = ways.flatMap((name) => {
      const tool = name && toolbox.get(name);
      return tool ? toolbox.add(tool, "active") : [];
    });
    const hasWayIn = this.#hasWayIn();
    const own = tools.filter(({ name }) => !toolbox.get(name));
    for (const tool of own) this.#removals.push(toolbox.add(tool, this.#standingOf(tool, hasWayIn)));
    this.#updatePrompt();

    const isLost = ({ name, exposure }: Tool): boolean => exposure !== "direct" && !toolbox.isActive(name);
    if (!hasWayIn && !this.#reach.isAllowlist && own.some(isLost)) this.#tell(UNREACHABLE);
    for (const problem of [...this.#fleet.problems, ...this.#offers.problems]) this.#tell(problem);
    for (const { state: now, absence, stderr } of this.#fleet.servers)
      if (absence && (now === "failed" || now === "needs sign-in"))
        this.#tell(absence, stderr.split("\n").slice(-3).join("\n"));
  }

  #updatePrompt(): void {
    const session = this.#session;
    session.setPromptSection(
      "mcp",
      promptSectionOf(session.tools, this.catalogue, this.#fleet.enabled, this.#agent.settings.current),
    );
  }

  #tell(problem: string, detail: string = ""): void {
    if (!this.#told.has(problem)) this.#session.notify("warning", `${problem}\n${detail}`.trim());
    this.#told.add(problem);
  }

  /** Waits, briefly, only for the servers whose tools belong in the request. */
  async #beforeTrace(): Promise<{ messages: Message[] } | undefined> {
    const servers = this.#fleet.enabled;
    const isDeclared = ({ name, entry }: Server): boolean =>
      (exposuresOf(entry.config).includes("direct") && !this.#reach.isAllowlist) || this.#reach.mayMatch(name);
    const awaited = servers.filter((server) => isDeclared(server) && !server.listing && server.state !== "failed");
    for (const server of servers) server.send("prompted");
    await Promise.all(awaited.map((server) => server.settled(false)));
    for (const { name, state } of awaited)
      if (state === "connecting") this.#tell(`The MCP server ${name} is still connecting. Its tools will come later.`);
    // A move in the tree may have changed which tools are declared.
    this.#update();
    return this.#summary();
  }

  /** What servers say of themselves comes as a message, since a change to the system prompt would void the cache. */
  #summary(): { messages: Message[] } | undefined {
    const said = this.#session.messages.flatMap((message) =>
      message.role === "custom" && message.customType === SUMMARY_TYPE ? String(message.content).split("\n") : [],
    );
    const lines = this.#fleet.enabled
      .filter(
        ({ entry: { config } }) =>
          !config.description && exposuresOf(config).some((one) => /codemode|deferred/.test(one)),
      )
      .map(namespaceFor)
      .flatMap(({ name, description }) => (description ? `- ${name}: ${description}` : []))
      .filter((line) => !said.includes(line));
    if (lines.length === 0 || !this.#hasWayIn()) return undefined;
    const content = ["How MCP servers describe themselves:", ...lines].join("\n");
    return { messages: [{ role: "custom", customType: SUMMARY_TYPE, content, display: false, timestamp: Date.now() }] };
  }
}
