import { resolve } from "node:path";
import { defineConfig, type Plugin } from "vitest/config";

const UNDICI_PARTS: Record<string, string> = {
  "undici/lib/api/api-connect.js": "connect",
  "undici/lib/core/connect.js": "buildConnector",
  "undici/lib/dispatcher/env-http-proxy-agent.js": "EnvHttpProxyAgent",
  "undici/lib/dispatcher/pool.js": "Pool",
};

/** The build leaves parts of undici out, so tests of the source get the built one too. */
const shippedUndici: Plugin = {
  name: "shipped-undici",
  enforce: "pre",
  resolveId: (id) => (Object.hasOwn(UNDICI_PARTS, id) ? `\0shipped:${UNDICI_PARTS[id]}` : undefined),
  load: (id) =>
    id.startsWith("\0shipped:")
      ? `import { createRequire } from "node:module";
         const built = ${JSON.stringify(resolve(import.meta.dirname, "dist/undici.entry.cjs"))};
         export default createRequire(built)(built).${id.slice("\0shipped:".length)};`
      : undefined,
};

export default defineConfig({
  plugins: [shippedUndici],
  test: {
    include: ["spec/**/*.test.ts"],
    globalSetup: "spec/support/find-programs.ts",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    silent: "passed-only",
  },
});
