/// <reference path="./undici.d.ts" />
import type { Dispatcher } from "undici";
import buildConnector from "undici/lib/core/connect.js";
import Pool from "undici/lib/dispatcher/pool.js";
import { UserError } from "../../events/common/errors.ts";
import { isLoopback } from "../../events/common/network.ts";
import { withoutTierUp } from "./without-tier-up.ts";

export type Environment = Record<string, string | undefined>;

const CONNECTING = { autoSelectFamily: true, autoSelectFamilyAttemptTimeout: 2000 };
const OPTIONS = {
  // Callers keep their own deadlines, which count real events and not bytes.
  headersTimeout: 0,
  bodyTimeout: 0,
  // Long enough to span most tool calls. An idle socket never holds the process open.
  keepAliveTimeout: 30_000,
  ...CONNECTING,
};

const dispatchers = new Map<string, Dispatcher>();

function kept(key: string, create: () => Dispatcher): Dispatcher {
  const dispatcher = dispatchers.get(key) ?? create();
  dispatchers.set(key, dispatcher);
  return dispatcher;
}

let hasParser = false;

/** undici starts its HTTP parser when it is handed its first socket. */
function directPool(origin: string): Dispatcher {
  const open = buildConnector(CONNECTING as buildConnector.BuildOptions);
  const connect: buildConnector.connector = (target, done) =>
    open(target, (...result) => {
      if (hasParser || result[0]) return done(...result);
      hasParser = true;
      withoutTierUp(() => done(...result));
    });
  return new Pool(origin, { ...OPTIONS, connect });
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
  if (!proxy) return kept(url.origin, () => directPool(url.origin));
  const { proxyDispatcher } = await import("./proxy.ts");
  const noProxy = env.no_proxy || env.NO_PROXY || "";
  return kept(`${proxy} ${noProxy}`, () => proxyDispatcher(proxy, noProxy, OPTIONS));
}
