/// <reference path="./undici.d.ts" />
// The parts of undici that reprise uses. The tests load this file's build, so that they run the HTTP code that ships.
export { default as connect } from "undici/lib/api/api-connect.js";
export { default as buildConnector } from "undici/lib/core/connect.js";
export { default as EnvHttpProxyAgent } from "undici/lib/dispatcher/env-http-proxy-agent.js";
export { default as Pool } from "undici/lib/dispatcher/pool.js";
