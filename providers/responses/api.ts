import type { WireApi } from "../contract.ts";
import { wireApi } from "../wire/attempt.ts";
import { eventsOf, reader } from "./reader.ts";
import { body, target } from "./request.ts";

export const responses: WireApi = wireApi({ body, target, reader, eventsOf });
