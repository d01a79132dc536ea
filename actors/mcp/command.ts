import { messageOf, UserError } from "../../events/common/errors.ts";
import { openInBrowser } from "../../providers/credentials/browser.ts";
import type { Agent, Session, UserInterface } from "../sdk/index.ts";
import { mcpFilesOf } from "./config.ts";
import { type Exposure, exposureOf } from "./exposure.ts";
import type { Adjustment } from "./fleet.ts";
import { usesOAuth } from "./logins.ts";
import type { McpRuntime } from "./runtime.ts";
import type { Server } from "./server.ts";
import type { SignIn } from "./sign-in.ts";
import { byUrgency, headlineOf, NO_SERVERS, reportOf, statusOf } from "./status.ts";

const ACTIONS = ["login", "logout", "reconnect", "enable", "disable"] as const;

const EXPOSURE_LABELS: Record<Exposure, string> = {
  codemode: "codemode: scripts call its tools",
  deferred: "deferred: tool_search loads its tools",
  direct: "direct: every request declares its tools",
  hidden: "hidden: nothing can call its tools",
};

export function completionsOf(prefix: string, { fleet }: McpRuntime): { value: string; label: string }[] {
  const action = ACTIONS.find((word) => prefix.startsWith(`${word} `));
  const values = action ? fleet.servers.map(({ name }) => `${action} ${name}`) : ACTIONS.map((word) => `${word} `);
  return values.filter((value) => value.startsWith(prefix)).map((value) => ({ value, label: value.trim() }));
}

/** `/mcp`: a menu in the terminal, and a report elsewhere. */
export class McpCommand {
  readonly #agent: Agent;
  readonly #session: Session;
  readonly #runtime: McpRuntime;

  constructor(agent: Agent, session: Session, runtime: McpRuntime) {
    this.#agent = agent;
    this.#session = session;
    this.#runtime = runtime;
  }

  async run(args: string): Promise<void> {
    const [, word, name] = /^(\S*)\s*(.*)$/s.exec(args.trim()) ?? [];
    const { ui, mode } = this.#agent.options;
    this.#runtime.attach(this.#session);
    const action = ACTIONS.find((known) => known === word);
    try {
      if (action && name) await this[action](this.#runtime.fleet.named(name));
      else if (word) throw new UserError(`Use /mcp alone, or /mcp ${ACTIONS.join("|")} <server>.`);
      else if (ui && mode === "tui" && this.#runtime.fleet.servers.length > 0) await this.#menu(ui);
      else await this.#report();
    } catch (error) {
      this.#session.notify("error", messageOf(error));
    }
  }

  async login(server: Server): Promise<void> {
    const { ui } = this.#agent.options;
    const say = (message: string): void => this.#session.notify("info", message);
    const prompts: SignIn["ui"] = {
      notify: say,
      showUrl(url): void {
        say(`Sign in to ${server.name} at ${url}`);
        openInBrowser(url);
      },
      ask: ({ message, signal }) => ui?.input(message, undefined, { signal }) ?? new Promise(() => {}),
    };
    await this.#runtime.fleet.signIn(server, { ui: prompts });
    this.#show(server);
  }

  async logout(server: Server): Promise<void> {
    const wasSignedIn = await this.#runtime.fleet.signOut(server);
    this.#session.notify(
      "info",
      wasSignedIn ? `Signed out of ${server.name}.` : `You were not signed in to ${server.name}.`,
    );
  }

  async reconnect(server: Server): Promise<void> {
    if (server.state === "disabled") throw new UserError(`The MCP server ${server.name} is disabled.`);
    server.send("start");
    await server.settled(false);
    this.#show(server);
  }

  enable(server: Server): Promise<void> {
    return this.#adjust(server, { enabled: true });
  }

  disable(server: Server): Promise<void> {
    return this.#adjust(server, { enabled: false });
  }

  async #adjust(server: Server, adjustment: Adjustment, file?: string): Promise<void> {
    const { fleet } = this.#runtime;
    await fleet.adjust(server, adjustment, file);
    if (adjustment.exposure) this.#runtime.attach(this.#session).undeclare(server);
    const adjusted = fleet.named(server.name);
    await adjusted.settled(false);
    this.#show(adjusted);
  }

  #show(server: Server, withTools: boolean = false): void {
    this.#session.notify("info", reportOf(statusOf(server), { withTools }));
  }

  async #report(): Promise<void> {
    const { servers, problems } = this.#runtime.fleet;
    await Promise.all(servers.map((server) => server.settled(false)));
    const reports = [...problems, ...byUrgency(servers).map((server) => reportOf(statusOf(server)))];
    this.#session.notify("info", reports.join("\n") || NO_SERVERS);
  }

  async #menu(ui: UserInterface): Promise<void> {
    for (const problem of this.#runtime.fleet.problems) this.#session.notify("warning", problem);
    for (;;) {
      const servers = byUrgency(this.#runtime.fleet.servers);
      const labels = servers.map((server) => headlineOf(statusOf(server)));
      const server = servers[labels.indexOf((await ui.select("MCP servers", labels)) ?? "")];
      if (!server) return;
      const choices = this.#choicesFor(server, ui);
      const choice = choices.get((await ui.select(headlineOf(statusOf(server)), [...choices.keys()])) ?? "");
      if (choice) return choice();
    }
  }

  #choicesFor(server: Server, ui: UserInterface): Map<string, () => void | Promise<void>> {
    const { config, origin, adjustedIn } = server.entry;
    const isOn = config.enabled !== false;
    const verb = isOn ? "Disable" : "Enable";
    const project =
      this.#agent.workspace.trust.trusted && origin === "user" && !adjustedIn && mcpFilesOf(this.#agent).project;
    const choices = new Map<string, () => void | Promise<void>>();
    if (server.state === "needs sign-in") choices.set("Sign in", () => this.login(server));
    choices.set("Show details and tools", () => this.#show(server, true));
    if (server.state !== "disabled") choices.set("Reconnect", () => this.reconnect(server));
    if (usesOAuth(config)) choices.set("Sign in", () => this.login(server)).set("Sign out", () => this.logout(server));
    choices.set("Change exposure", () => this.#changeExposure(server, ui));
    choices.set(adjustedIn ? `${verb} in this project` : verb, () => this.#adjust(server, { enabled: !isOn }));
    if (project) choices.set(`${verb} in this project`, () => this.#adjust(server, { enabled: !isOn }, project));
    return choices;
  }

  async #changeExposure(server: Server, ui: UserInterface): Promise<void> {
    const label = await ui.select(
      `Exposure of ${server.name} (now ${exposureOf(server.entry.config)})`,
      Object.values(EXPOSURE_LABELS),
    );
    if (label) await this.#adjust(server, { exposure: label.split(":")[0] as Exposure });
  }
}
