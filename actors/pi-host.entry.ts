import type { Fields } from "../events/common/json.ts";
import * as mcp from "./mcp/plugin.ts";
import { hostedSdk } from "./pi/plugin.ts";

/** What takes the place of an installed Pi's SDK. No MCP server starts, but their tokens are masked. */
export const exportsOfPi = (): Promise<Fields> => hostedSdk([mcp]);
