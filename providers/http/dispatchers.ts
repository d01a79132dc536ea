/// <reference path="./undici.d.ts" />
import type { Dispatcher } from "undici";
import Pool from "undici/lib/dispatcher/pool.js";
import { UserError } from "../../events/common/errors.ts";
import { isLoopback } from "../../events/common/network.ts";

export type Environment = Record<string, string | undefined>;

const OPTIONS = {
  // Callers keep their own deadlines, which count real events and not bytes.
  headersTimeout: 0,
  bodyTimeout: 0,
  // Long enough to span most tool calls. An idle socket never holds the process open.
  keepAliveTimeout: 30_000,
  autoSelectFamily: true,
  autoSelectFamilyAttemptTimeout: 2000,
};

const dispatchers = new Map<string, Dispatcher>();

function kept(key: string, create: () => Dispatcher): Dispatcher {
  const dispatcher = dispatchers.get(key) ?? create();
  dispatchers.set(key, dispatcher);
  return dispatcher;
}

function proxyFor(url: URL, env: Environment): URL | undefined {
  const names = [...(url.protocol === "https:" ? ["https_proxy", "HTTPS_PROXY"] : []), "http_proxy", "HTTP_PROXY"];
  const name = names.find((candidate) => env[candidate]?.trim());
  const address = name && env[name]?.trim();
  if (!address) return undefined;
  const proxy = URL.parse(address.includes("://") ? address : `http://${address}`);
  // The value is left out of the message, as it may hold a password.
  if (!proxy) throw new UserError(`${name} is not a URL. Set it to one such as http://proxy.example.com:8080.`);
  // A proxy on another machine cannot reach a server on this one.
  return isLoopback(url) && !isLoopback(proxy) ? undefined : proxy;
}

/** The connections to use for a URL, shared by every session of the process. */
export async function dispatcherFor(url: URL, env: Environment): Promise<Dispatcher> {
  const proxy = proxyFor(url, env)?.href;
  if (!proxy) return kept(url.origin, () => new Pool(url.origin, OPTIONS));
  const { proxyDispatcher } = await import("./proxy.ts");
  const noProxy = env.no_proxy || env.NO_PROXY || "";
  return kept(`${proxy} ${noProxy}`, () => proxyDispatcher(proxy, noProxy, OPTIONS));
}
