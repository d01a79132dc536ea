import { matchesWildcards } from "./wildcards.ts";

/** The name that a request would go to, with its port unless that is the usual one. */
export function hostOf(address: string): string | undefined {
  const url = URL.parse(address.includes("://") ? address : `https://${address}`);
  return url?.hostname ? url.hostname.replace(/\.$/, "") + (url.port && `:${url.port}`) : undefined;
}

/** A domain covers its subdomains, and every port unless it names one. */
export function matchesHost(pattern: string, address: string): boolean {
  const [wanted, host] = [hostOf(pattern), hostOf(address)];
  if (!wanted || !host) return false;
  const found = /:\d+$/.test(wanted) ? host : host.replace(/:\d+$/, "");
  return matchesWildcards(wanted, found) || matchesWildcards(`*.${wanted}`, found);
}
