// MCP servers, as a client of the SDK.

export { serverChart } from "./chart.ts";
export { McpConfig, mcpFilesOf } from "./config.ts";
export { ServerConfig } from "./config-schema.ts";
export { holdMcpCredentials } from "./credentials.ts";
export { addServer, removeServer } from "./edit.ts";
export { Fleet } from "./fleet.ts";
export { Server } from "./server.ts";
export { byUrgency, NO_SERVERS, reportOf, statusOf } from "./status.ts";
