import type { Subscription } from "rxjs";
import { withProxy } from "../../events/common/network.ts";
import type { ModelSpec } from "../../events/model.ts";
import type { ClassifierContext, ClassifierResult } from "../../providers/classifier/contract.ts";
import type { CodemodeOperations, StoreChange } from "../../tools/codemode/tool.ts";
import type { SearchOperations } from "../../tools/search/tool.ts";
import type { Agent, Session } from "../sdk/index.ts";
import { Attachment } from "./attachment.ts";
import type { Sources } from "./config.ts";
import { Reach } from "./exposure.ts";
import { Fleet } from "./fleet.ts";

const STORE_TYPE = "codemode-store";

/** An agent's servers, and what its `codemode` and `tool_search` work with. */
export class McpRuntime {
  readonly fleet: Fleet;
  readonly #agent: Agent;
  readonly #reach: Reach;
  readonly #attachments = new WeakMap<Session, Attachment>();
  readonly #told = new Set<string>();
  readonly #registrations?: Subscription;

  constructor(agent: Agent, hasServers: boolean) {
    const { cwd, agentDir, models, options, workspace, mcpServers$ } = agent;
    const env = withProxy(options.env ?? process.env, workspace.settings.current.httpProxy);
    const sources = (): Sources => ({
      cwd,
      agentDir,
      trusted: workspace.trust.trusted,
      registered: mcpServers$.value,
      given: options.mcpServers,
    });
    this.#agent = agent;
    this.#reach = new Reach(options);
    this.fleet = new Fleet({ cwd, agentDir, env, models, ui: options.ui }, sources, (name) =>
      this.#reach.admitsServer(name),
    );
    if (hasServers) this.#registrations = mcpServers$.subscribe(() => this.fleet.load());
  }

  attach(session: Session): Attachment {
    const attachment =
      this.#attachments.get(session) ?? new Attachment(this.#agent, session, this.fleet, this.#reach, this.#told);
    this.#attachments.set(session, attachment);
    return attachment;
  }

  detach(session: Session): void {
    this.#attachments.get(session)?.detach();
  }

  searchOperations(session: Session): SearchOperations {
    return {
      catalogue: this.attach(session).catalogue,
      isDeclared: (name): boolean => session.tools.isActive(name),
      declare: (names): void => session.tools.activate(names),
    };
  }

  codemodeOperations(session: Session): CodemodeOperations {
    const { models } = this.#agent;
    return {
      catalogue: this.attach(session).catalogue,
      models: {
        list: (type, onlyAvailable): Promise<ModelSpec[]> =>
          onlyAvailable ? models.available(type) : models.all(type),
        classify: (model, context, signal): Promise<ClassifierResult> =>
          models.classify(model, context as ClassifierContext, { signal }),
        lend: (tool): (() => void) =>
          this.#reach.excludes(tool.name) ? (): void => {} : session.tools.add(tool, "unlisted"),
      },
      storeChanges: (): StoreChange[] =>
        session
          .tree()
          .pathTo(session.state.branch.leafId)
          .flatMap((entry) =>
            entry.type === "custom" && entry.customType === STORE_TYPE ? (entry.data as StoreChange) : [],
          ),
      changeStore: (data): unknown => session.append({ type: "custom", customType: STORE_TYPE, data }),
    };
  }

  close(): Promise<void> {
    this.#registrations?.unsubscribe();
    return this.fleet.close();
  }
}
