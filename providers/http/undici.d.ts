// undici's entry point loads fetch, WebSocket, caches and mocks, so its dispatchers are imported one by one.
declare module "undici/lib/dispatcher/pool.js" {
  export { Pool as default } from "undici";
}

declare module "undici/lib/dispatcher/env-http-proxy-agent.js" {
  export { EnvHttpProxyAgent as default } from "undici";
}

declare module "undici/lib/api/api-connect.js" {
  const connect: import("undici").Dispatcher["connect"];
  export default connect;
}

declare module "undici/lib/core/connect.js" {
  export { buildConnector as default } from "undici";
}
