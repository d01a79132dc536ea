import type { Dispatcher } from "undici";
import connect from "undici/lib/api/api-connect.js";
import EnvHttpProxyAgent from "undici/lib/dispatcher/env-http-proxy-agent.js";
import Pool from "undici/lib/dispatcher/pool.js";

/** Routes through `proxy` every host that `noProxy` does not name. */
export function proxyDispatcher(proxy: string, noProxy: string, options: EnvHttpProxyAgent.Options): Dispatcher {
  return new EnvHttpProxyAgent({
    ...options,
    httpProxy: proxy,
    httpsProxy: proxy,
    noProxy,
    // Proxies commonly refuse CONNECT to any port but 443, so plain HTTP is forwarded instead.
    proxyTunnel: false,
    // A tunnel needs this method, which only undici's entry point would add.
    clientFactory: (origin, settings) => Object.assign(new Pool(origin, settings), { connect }),
  });
}
