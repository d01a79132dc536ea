type Env = Record<string, string | undefined>;

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

export function isLoopback(address: string | URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)$/.test(new URL(address).hostname);
}

/** An environment in which the `httpProxy` setting, if there is one, outranks the variables. */
export function withProxy(env: Env, httpProxy: string | undefined): Env {
  return httpProxy ? { ...env, http_proxy: httpProxy, https_proxy: httpProxy } : env;
}

/** Whether the user wants nothing fetched that a request to a model does not need. */
export function isOffline(env: Record<string, string | undefined>): boolean {
  return /^(1|true|yes)$/i.test(env.REPRISE_OFFLINE ?? env.PI_OFFLINE ?? "");
}
