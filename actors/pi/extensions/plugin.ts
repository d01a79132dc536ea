import { basename } from "node:path";
import { messageOf, UserError } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import { ModelRegistry } from "../../../providers/registry.ts";
import { loadBuilt } from "../../../tools/shipped-path.ts";
import type { Agent, Departure, Plugin, Session, SourceInfo, Succession, TrustAnswer } from "../../sdk/index.ts";
import { addResources, projectDirOf } from "../../sdk/index.ts";
import { sessionExportsOf } from "../children/create-session.ts";
import { onGuardsChanged } from "../children/guards.ts";
import { standInVariables } from "../children/pi-command.ts";
import type { Handed, Loaded, Source } from "../children/resource-loader.ts";
import { apiOf } from "./api.ts";
import { Extension } from "./extension.ts";
import { Notifier } from "./hooks/notifier.ts";
import { explained, providedModules } from "./imports.ts";
import { joinSession } from "./join.ts";
import { type Factory, Loader } from "./loader.ts";
import { publishServers } from "./mcp-servers.ts";
import { Models } from "./models/models.ts";
import { aiExportsOf } from "./models/registry-view.ts";
import { ExtensionRuntime, type Home, type Place } from "./runtime.ts";

/** Those that were needed before their agent, until that takes them over. */
const early = new Map<string, Extensions>();
const keyOf = ({ agentDir, cwd }: Place): string => `${agentDir}\0${cwd}`;
const isInProgram = ({ options, parent }: Home): boolean => (parent ? isInProgram(parent) : options.mode !== undefined);

/** Loads extensions, and gives each session of an agent its own instances of them. */
class Extensions implements Plugin {
  readonly home: Home;
  runtime: ExtensionRuntime;
  readonly modules: Record<string, Fields>;
  readonly loader: Loader;
  #notifier?: Notifier;
  #sources: readonly Source[] = [];
  readonly #failures = new Map<string, unknown>();

  constructor({ cwd, agentDir, options }: Place, models: Models) {
    this.home = { cwd, agentDir, options, models };
    this.runtime = new ExtensionRuntime(this.home);
    const folders = {
      getAgentDir: (): string => agentDir,
      CONFIG_DIR_NAME: basename(projectDirOf(cwd, agentDir) ?? ".pi"),
    };
    this.modules = providedModules({
      agent: { ...folders, ...sessionExportsOf(this.home, loadForChild.bind(undefined, this.home)) },
      ai: aiExportsOf(models),
    });
    this.loader = new Loader(this.modules);
    // Packages that look for their files by this would otherwise write to Pi's own directory.
    if (options.mode) process.env.PI_CODING_AGENT_DIR = agentDir;
    this.#offerPi();
  }

  get flags(): Plugin["flags"] {
    return this.runtime.extensions.flatMap(({ flags }) => [...flags].map(([name, flag]) => ({ ...flag, name })));
  }

  get extensions(): Plugin["extensions"] {
    return this.runtime.extensions.map((one) => ({
      path: one.path,
      isGuard: one.handles("tool_call") || one.hasShell,
    }));
  }

  /** One that fails is left out whole. */
  async load(sources: readonly Source[]): Promise<void> {
    const { runtime, home } = this;
    const loaded = new Map(runtime.extensions.map((extension) => [extension.path, extension]));
    await home.models.refresh();
    for (const { factory, ...source } of sources.filter(({ path }) => !loaded.has(path) && !this.#failures.has(path))) {
      const extension = new Extension(source);
      const start = async (): Promise<unknown> =>
        (factory ?? (await this.#factoryAt(source.path)))(apiOf(runtime, extension));
      try {
        await runtime.patience.wait(runtime.run(extension, start));
        loaded.set(source.path, extension);
      } catch (error) {
        this.#failures.set(source.path, explained(error));
        home.models.withdraw(extension);
      }
    }
    this.#sources = sources;
    runtime.extensions = sources.flatMap(({ path }) => loaded.get(path) ?? []);
    publishServers(runtime);
    await home.models.settled();
  }

  /** A broken extension may be a run's only guard. In the terminal a person sees that, unless they named it just now. */
  insistOnAll(): void {
    const isWatched = this.home.options.mode === "tui";
    const failed = this.#sources.find(
      ({ path, scope }) => this.#failures.has(path) && (!isWatched || scope === "temporary"),
    );
    if (!failed) return;
    this.#release();
    const advice = failed.scope === "temporary" ? "" : "\nMend it, or start without extensions by --no-extensions.";
    throw new UserError(`${failed.path} could not be loaded: ${messageOf(this.#failures.get(failed.path))}${advice}`);
  }

  /** The loaded extensions, for the owner of a child to choose from. */
  offer(): Loaded {
    const errors = [...this.#failures].map(([path, error]) => ({ path, error: messageOf(error) }));
    const handOver: Loaded["handOver"] = async (agent, first, kept): Promise<Handed> => {
      const { flags } = this.home.options;
      Object.assign(this.home, { agent, cwd: agent.cwd, options: { ...agent.options, flags } });
      const paths = new Set([...first, ...kept, ...errors].map(({ path }) => path));
      for (const dropped of this.runtime.extensions.filter(({ path }) => !paths.has(path)))
        this.home.models.withdraw(dropped);
      const known = [...first, ...this.#sources];
      await this.load([...paths].flatMap((path) => known.find((source) => source.path === path) ?? []));
      this.insistOnAll();
      return this;
    };
    return { extensions: this.runtime.extensions, errors, handOver };
  }

  attach(session: Session): void {
    this.runtime.attach(session);
    this.#notifier = new Notifier(this.runtime);
    joinSession(this.runtime, this.#notifier);
    session.onRecord(({ event }) => void (event.type === "guards.changed" && this.#offerPi()));
  }

  async start(session: Session, reason: Succession, previousSessionFile?: string): Promise<void> {
    const { runtime } = this;
    for (const source of this.#sources)
      if (this.#failures.has(source.path))
        runtime.report(new Extension(source), "load", this.#failures.get(source.path));
    runtime.screen = (await this.home.options.ui?.forExtensions?.(runtime)) ?? {};
    runtime.scopedModels = await runtime.agent.scopedModels();
    this.#offerPi();
    onGuardsChanged(session, () => this.#offerPi());
    this.#notifier?.start();
    await runtime.emit("session_start", () => ({ reason, previousSessionFile }));
    await this.#discoverResources(session, reason === "reload" ? reason : "startup");
    await runtime.sent();
  }

  async prevents(departure: Departure): Promise<boolean> {
    const { type, ...fields } =
      departure.reason === "fork"
        ? { type: "session_before_fork", entryId: departure.entryId, position: departure.position }
        : { type: "session_before_switch", reason: departure.reason, targetSessionFile: departure.targetPath };
    return !(await this.runtime.emit(type, () => ({ ...fields }), { take: ({ cancel }) => !cancel }));
  }

  async stop(_: Session, reason: Succession, targetSessionFile?: string): Promise<void> {
    await this.runtime.emit("session_shutdown", () => ({ reason, targetSessionFile }));
    await this.runtime.awaitStragglers();
    this.#release();
    if (reason === "quit" || reason === "reload") return;
    this.runtime = new ExtensionRuntime(this.home);
    await this.load(this.#sources);
  }

  async close(): Promise<void> {
    this.#release();
  }

  #factoryAt(path: string): Promise<Factory> {
    if (isInProgram(this.home))
      loadBuilt<typeof import("../children/installed-pi.entry.ts")>("installed-pi.entry").hidePiFrom(path);
    return this.loader.factoryAt(path);
  }

  /** Only the program has its process to itself. */
  #offerPi(): void {
    if (this.home.options.mode) Object.assign(process.env, standInVariables(this.home));
  }

  #release(): void {
    this.runtime.end();
    publishServers(this.runtime);
    for (const extension of this.runtime.extensions) this.home.models.withdraw(extension);
  }

  async #discoverResources(session: Session, reason: string): Promise<void> {
    const { workspace, cwd } = this.runtime.agent;
    for (const extension of this.runtime.extensions) {
      const answers: Fields[] = [];
      const take = (answer: Fields): unknown => answers.push(answer);
      await this.runtime.dispatch(extension, { type: "resources_discover", cwd, reason }, { take });
      for (const paths of answers) {
        const known = workspace.resources;
        await addResources(known, paths, { cwd, source: extension.path }).then(
          (resources) => {
            workspace.resources = resources;
            for (const warning of resources.warnings.slice(known.warnings.length)) session.notify("warning", warning);
            session.refresh();
          },
          (error) => this.runtime.report(extension, "resources_discover", error),
        );
      }
    }
  }
}

export async function loadExtensions(agent: Agent): Promise<Plugin> {
  const extensions = early.get(keyOf(agent)) ?? new Extensions(agent, new Models(agent.models));
  early.delete(keyOf(agent));
  Object.assign(extensions.home, { agent, options: agent.options });
  extensions.home.models.use(agent.models);
  await extensions.load(agent.resources.extensionPaths);
  if (!agent.session) extensions.insistOnAll();
  return extensions;
}

/** A child shares its parent's models, so that a provider which both register outlasts either. */
async function loadForChild(parent: Home, place: Place, sources: readonly Source[]): Promise<Loaded> {
  const extensions = new Extensions(place, parent.models);
  extensions.home.parent = parent;
  await extensions.load(sources);
  return extensions.offer();
}

/** For an agent that does not exist yet. */
export async function earlyExtensions(place: Place): Promise<Extensions> {
  const { agentDir, options } = place;
  const registry = await ModelRegistry.open({ agentDir, env: options.env ?? process.env });
  const extensions = new Extensions(place, new Models(registry));
  early.set(keyOf(place), extensions);
  return extensions;
}

export async function askTrust(place: Place, sources: readonly SourceInfo[]): Promise<TrustAnswer | undefined> {
  const { cwd } = place;
  const extensions = await earlyExtensions(place);
  await extensions.load(sources);
  let answer: TrustAnswer | undefined;
  await extensions.runtime.emit("project_trust", () => ({ cwd }), {
    take({ trusted, remember }): boolean {
      if (trusted !== "yes" && trusted !== "no") return true;
      answer = { trusted: trusted === "yes", remember: remember ? "folder" : undefined };
      return false;
    },
  });
  return answer;
}
