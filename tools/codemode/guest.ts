import type { Fields } from "../../events/common/json.ts";
import type { Answer, Report, Setup } from "./protocol.ts";

/**
 * Gives a script its globals and starts it. This function's text runs inside QuickJS, so it may use nothing from
 * outside itself. It returns the way to hand in answers.
 */
export function guest(
  post: (report: string) => void,
  setup: string,
  script: () => Promise<unknown>,
): (answer: string) => void {
  const MAX_OPEN_CALLS = 32;
  const MAX_CALL_LENGTH = 16 * 1024 * 1024;
  const MAX_VALUE_LENGTH = 256 * 1024;
  const MAX_STORE_LENGTH = 1024 * 1024;
  const { stringify, parse } = JSON;
  const { tools: known, store: stored }: Setup = parse(setup);
  const send = (report: Report): void => post(stringify(report));

  const isPlain = (value: unknown): boolean => typeof value !== "object" || value === null;
  const legible = (_key: string, value: unknown): unknown => {
    if (value instanceof Map || value instanceof Set) return [...value];
    return value instanceof Error || typeof value === "bigint" ? String(value) : value;
  };
  const show = (value: unknown): string => {
    if (value instanceof Promise) return "[A promise. Await it first.]";
    return isPlain(value) || value instanceof Error ? String(value) : stringify(value, legible);
  };

  // Calls beyond the limit wait here, where their memory counts against the script.
  const queue: string[] = [];
  const waiting = new Map<number, (answer: Answer) => void>();
  let sent = 0;
  let answered = 0;
  const sendQueued = (): void => {
    for (; sent < queue.length && sent - answered < MAX_OPEN_CALLS; queue[sent++] = "") post(queue[sent] as string);
  };
  const asking =
    (method: string, ...first: unknown[]) =>
    (...args: unknown[]): Promise<unknown> => {
      // Made now, so that its stack names the line of the call.
      const failure = new Error();
      return new Promise((resolve, reject) => {
        const id = queue.length;
        const call = stringify({ type: "ask", id, method, args: [...first, ...args] });
        if (call.length > MAX_CALL_LENGTH) throw new RangeError("The arguments of a call may have 16 MB at most.");
        queue.push(call);
        waiting.set(id, ({ value, error: message }) =>
          message === undefined ? resolve(value) : reject(Object.assign(failure, { message })),
        );
        sendQueued();
      });
    };

  const names = new Set(known.map(({ name }) => name.replace(/[^\w$]/g, "_")));
  const member = (path: string, key: string | symbol): unknown => {
    if (typeof key !== "string" || key === "then" || key === "toJSON") return undefined;
    const name = path ? `${path}__${key}` : key;
    return new Proxy(asking("callTool", name), {
      get: (target, next): unknown => (next in Function.prototype ? Reflect.get(target, next) : member(name, next)),
    });
  };
  const tools = new Proxy(Object.fromEntries([...names].map((name) => [name, true])), {
    get: (_target, key): unknown => member("", key),
  });

  const store = new Map(stored);
  const changed = new Set<string>();
  const end = (): void => {
    const [kept, gone] = [true, false].map((isKept) => [...changed].filter((key) => store.has(key) === isKept));
    const set = Object.fromEntries((kept as string[]).map((key) => [key, parse(store.get(key) as string)]));
    send({ type: "end", change: changed.size > 0 ? { set, delete: gone as string[] } : undefined });
  };

  const text = (value: unknown): void => send({ type: "text", text: show(value) });
  const log = (...values: unknown[]): void => send({ type: "console", text: values.map(show).join(" ") });
  const asked = (...methods: string[]): Fields => Object.fromEntries(methods.map((name) => [name, asking(name)]));
  Object.assign(globalThis, asked("api", "searchTools", "describeTool", "describeNamespace"), {
    tools,
    text,
    ALL_TOOLS: known,
    console: { log, info: log, warn: log, error: log, debug: log },
    models: asked("getModelsOfType", "getAvailableOfType", "getModelOfType", "classify", "generateImages"),
    image(value: { image_url?: string | { url: string }; data?: string; mimeType?: string } | string): void {
      const given =
        typeof value === "string" ? value : (value?.image_url ?? `data:${value?.mimeType};base64,${value?.data}`);
      const url = typeof given === "string" ? given : String(given.url);
      const [head, mimeType] = /^data:(image\/(?:png|jpeg|gif|webp));base64,/.exec(url.slice(0, 40)) ?? [];
      if (!head || !mimeType)
        throw new TypeError("image() takes an image block or a base64 data: URL of a PNG, JPEG, GIF or WebP image.");
      send({ type: "image", data: url.slice(head.length), mimeType });
    },
    exit(): never {
      end();
      throw new Error("exit");
    },
    load: (key: string): unknown => (store.has(key) ? parse(store.get(key) as string) : undefined),
    store(key: string, value: unknown): void {
      if (typeof key !== "string") throw new TypeError("store() takes a string as its key.");
      const json: string | undefined = stringify(value);
      let length = json ? key.length + json.length : 0;
      for (const [other, kept] of store) if (other !== key) length += other.length + kept.length;
      if (json && (json.length > MAX_VALUE_LENGTH || length > MAX_STORE_LENGTH))
        throw new RangeError("store() keeps 256 KB of JSON for one value and 1 MB in all. Write more to a file.");
      if (json) store.set(key, json);
      else store.delete(key);
      changed.add(key);
    },
  });

  script()
    .then((value) => (value === undefined ? undefined : text(value)))
    .then(end)
    .catch((error) => send({ type: "end", error: `${show(error)}\n${error?.stack ?? ""}` }));

  return (json): void => {
    const answer: Answer = parse(json);
    waiting.get(answer.id)?.(answer);
    waiting.delete(answer.id);
    answered++;
    sendQueued();
  };
}
