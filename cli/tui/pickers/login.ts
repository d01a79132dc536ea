import { UserError } from "../../../events/common/errors.ts";
import { withProxy } from "../../../events/common/network.ts";
import { openInBrowser } from "../../../providers/credentials/browser.ts";
import type { LoginUi } from "../../../providers/credentials/login.ts";
import type { App } from "../app.ts";
import { keybindings } from "../input/keybindings.ts";
import { switchModel } from "../model-choice.ts";
import type { Stage } from "../stage.ts";
import { inertLine } from "../text/inert.ts";
import { truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { panel } from "../widgets/chrome.ts";
import { askLine, choose } from "../widgets/dialogs.ts";

const CANCELLED = 130;
/** Stands among the ids of providers, and can be none of them. */
const GATEWAY = "://";

/** Runs a sign-in. A panel stands behind its questions for all that time, so that Esc always cancels. */
async function converse(stage: Stage, title: string, login: (ui: LoginUi) => Promise<unknown>): Promise<void> {
  const { layers } = stage;
  const over = new AbortController();
  const { signal } = over;
  let url: string | undefined;
  const copyUrl = (data: string): string | undefined => {
    if (!url || !keybindings.matches(data, "app.message.copy")) return data;
    stage.copy(url);
    return undefined;
  };
  stage.inputFilters.add(copyUrl);
  const waiting = {
    render: (width: number): string[] =>
      panel(
        width,
        inertLine(title),
        [truncate(theme.fg("muted", " Waiting…"), width)],
        [["tui.select.cancel", "cancel"]],
      ),
    handleInput: (data: string): unknown => keybindings.matches(data, "tui.select.cancel") && over.abort(),
  };
  void layers.open(() => waiting, signal);
  try {
    await login({
      signal,
      showUrl(address, instructions): void {
        url = address;
        stage.notify(
          `${instructions ?? "Sign in on this page."} ${keybindings.label("app.message.copy")} copies its address.\n${address}`,
        );
        openInBrowser(address);
      },
      notify: (message): void => stage.notify(message),
      ask: ({ message, ...rest }): Promise<string | undefined> => askLine(layers, { title, message, ...rest }),
      choose: (message, options): Promise<string | undefined> =>
        choose(
          layers,
          { title, message, signal },
          options.map(({ id, label }) => ({ value: id, label })),
        ),
    });
  } finally {
    stage.inputFilters.delete(copyUrl);
    over.abort();
  }
}

export async function logIn(
  app: App,
  named: string,
  { onlyLocal = false }: { onlyLocal?: boolean } = {},
): Promise<void> {
  const { agent, stage } = app;
  const providers = agent.models.providers().filter(({ isLocal }) => isLocal || !onlyLocal);
  const choices = providers.map(({ id, name, source, signIn, isLocal }) => ({
    value: id,
    label: name,
    description: source ? `✓ ${source}` : isLocal ? "local server" : signIn ? `${signIn}, or an API key` : "API key",
  }));
  const gateway = { value: GATEWAY, label: "A gateway or another server", description: "by its address" };
  choices.splice(onlyLocal ? choices.length : Math.min(5, choices.length), 0, gateway);
  let id = named || (await choose(stage.layers, { title: "Choose a provider" }, choices)) || "";
  if (!id) return;
  const nameOf = (): string => providers.find((provider) => provider.id === id)?.name ?? id;
  const isGateway = id.includes(GATEWAY);
  try {
    await converse(stage, isGateway ? "Add a gateway" : nameOf(), async (ui) => {
      if (!isGateway) return agent.models.login(id, ui);
      const { addGateway } = await import("../../../providers/credentials/gateway.ts");
      const address = id === GATEWAY ? undefined : id;
      const env = withProxy(process.env, agent.settings.current.httpProxy);
      id = await addGateway(agent.models, ui, { agentDir: agent.agentDir, env, address });
    });
  } catch (error) {
    if (error instanceof UserError && error.exitCode === CANCELLED) return;
    throw error;
  }
  const name = nameOf();
  const current = app.session.model;
  const keeps = current && current.provider !== id && agent.models.hasCredentials(current.provider);
  const same = current?.provider === id ? await agent.models.find(id, current.id) : undefined;
  const model = keeps ? undefined : (same ?? (await agent.models.defaultModel(id)));
  if (model) await switchModel(app, { model });
  if (model || keeps)
    stage.notify(`${name} is set up.${model ? ` The model is ${model.id}.` : ""} /model chooses another.`);
  else stage.notify(`${name} is set up, but offers no model.`, "warning");
}

export async function logOut({ agent, stage }: App, named: string): Promise<void> {
  const stored = agent.models.providers().filter(({ isStored }) => isStored);
  if (stored.length === 0)
    return stage.notify("No credentials are saved. Keys in the environment and in models.json are yours to remove.");
  const choices = stored.map(({ id, name, source }) => ({ value: id, label: name, description: source }));
  const id = named || (await choose(stage.layers, { title: "Remove which credentials?" }, choices));
  if (!id) return;
  if (!(await agent.models.logout(id))) throw new UserError(`No credentials are saved for "${id}".`);
  const source = agent.models.providers().find((provider) => provider.id === id)?.source;
  const current = agent.session.model;
  const same = source && current?.provider === id && (await agent.models.find(id, current.id));
  if (same) agent.session.setModel(same);
  stage.notify(`The saved credentials for ${id} are removed.${source ? ` It still has ${source}.` : ""}`);
}
