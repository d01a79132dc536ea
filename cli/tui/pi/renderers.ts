import type { Extension, ExtensionHost, ToolRenderers } from "../../../actors/pi/index.ts";
import { messageOf } from "../../../events/common/errors.ts";
import type { Component } from "../text/component.ts";
import type { Renderer, Renderers, ToolRenderContext, ToolRenderer } from "../transcript/renderers.ts";
import { keyHint, keyText } from "./keys.ts";
import { liveTheme } from "./theme.ts";
import { tuneToolkit } from "./toolkit.ts";

/** Hears of a renderer that threw. */
type Complain = (error: unknown) => void;

const HINTS = { keyHint, keyText };

/** A component that says so when it fails. The transcript then shows the error in its place. */
class Watched implements Component {
  readonly inner: Component;
  readonly #complain: Complain;

  constructor(inner: Component, complain: Complain) {
    this.inner = inner;
    this.#complain = complain;
  }

  render(width: number): string[] {
    try {
      return this.inner.render(width);
    } catch (error) {
      this.#complain(error);
      throw error;
    }
  }

  invalidate(): void {
    this.inner.invalidate?.();
  }
}

/** Where a renderer throws, the usual drawing takes over. */
function made(make: () => Component | undefined, complain: Complain = () => {}): Component | undefined {
  try {
    const component = make();
    tuneToolkit();
    return component && new Watched(component, complain);
  } catch (error) {
    complain(error);
    return undefined;
  }
}

export function adaptRenderer<Subject>(renderer: Renderer<Subject>, complain?: Complain): Renderer<Subject> {
  return (subject, options): Component | undefined =>
    made(() => renderer(structuredClone(subject), { ...options, ...HINTS }, liveTheme), complain);
}

export function adaptToolRenderer(given: ToolRenderer, complain?: Complain): ToolRenderer {
  const contextOf = (context: ToolRenderContext): ToolRenderContext => ({
    ...context,
    ...HINTS,
    lastComponent: (context.lastComponent as Watched | undefined)?.inner,
  });
  // Few renderers expect half of the arguments, or the result of a call that was blocked.
  const complainOf = ({ argsComplete, isError }: ToolRenderContext): Complain | undefined =>
    argsComplete && !isError ? complain : undefined;
  return {
    renderShell: given.renderShell,
    renderCall: (args, _, context): Component =>
      made(() => given.renderCall?.(args, liveTheme, contextOf(context)), complainOf(context)) as Component,
    renderResult: (result, options, _, context): Component =>
      made(
        () => given.renderResult?.(result, options, liveTheme, contextOf(context)),
        complainOf(context),
      ) as Component,
  };
}

/** The transcript knows a renderer by its identity, so each is looked up once. */
function remembered<Value>(find: (name: string) => Value | undefined): { get(name: string): Value | undefined } {
  const known = new Map<string, Value | undefined>();
  return { get: (name): Value | undefined => (known.has(name) ? known : known.set(name, find(name))).get(name) };
}

/** What the extensions have registered until now. */
export function renderersOf(host: ExtensionHost): Renderers {
  const { extensions } = host;
  const said = new Set<string>();
  const complainer =
    (extension: Extension, doing: string): Complain =>
    (error): void => {
      const complaint = `${extension.path} ${doing} ${messageOf(error)}`;
      if (!said.has(complaint)) queueMicrotask(() => host.report(extension, doing, error));
      said.add(complaint);
    };

  const byType = <Subject>(
    kind: "messageRenderers" | "entryRenderers",
    type: string,
  ): Renderer<Subject> | undefined => {
    const owner = extensions.find((extension) => extension[kind].has(type));
    const renderer = owner?.[kind].get(type) as Renderer<Subject>;
    return owner && adaptRenderer(renderer, complainer(owner, `the renderer of ${type}`));
  };

  const resolvers = extensions.flatMap((owner) => owner.toolRenderers.map((resolve) => ({ owner, resolve })));
  const forTool = (name: string): ToolRenderer | undefined => {
    let author = extensions.find(({ tools }) => tools.has(name));
    const registered = author?.tools.get(name);
    const from = (index: number): ToolRenderers | undefined => {
      const { owner, resolve } = resolvers[index] ?? {};
      if (!owner || !resolve) return registered;
      try {
        const chosen = resolve(name, () => from(index + 1));
        if (chosen !== registered) author = owner;
        return chosen;
      } catch (error) {
        complainer(owner, "registerToolRenderer")(error);
        return from(index + 1);
      }
    };
    const chosen = from(0) as ToolRenderer | undefined;
    if (!author || !(chosen?.renderCall || chosen?.renderResult)) return undefined;
    return adaptToolRenderer(chosen, complainer(author, `the renderer of ${name}`));
  };

  const transformers = extensions.filter(({ markdownTransformer }) => markdownTransformer);
  const markdown: Renderers["markdown"] = (text, context) =>
    transformers.reduce((current, owner) => {
      const { transform, messageTypes = [] } = owner.markdownTransformer ?? {};
      try {
        const next = messageTypes.includes(context.messageType) && transform?.(current as never, context as never);
        return typeof next === "string" ? next : current;
      } catch (error) {
        complainer(owner, "its Markdown transformer")(error);
        return current;
      }
    }, text);

  return {
    tools: remembered(forTool),
    messages: remembered((type) => byType("messageRenderers", type)),
    entries: remembered((type) => byType("entryRenderers", type)),
    markdown: transformers.length > 0 ? markdown : undefined,
  };
}
