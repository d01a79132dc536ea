import { join } from "node:path";
import { Type } from "@sinclair/typebox";
import { readConfig } from "../../../actors/config/files.ts";
import { messageOf } from "../../../events/errors.ts";
import { keybindings } from "./keybindings.ts";

/** Takes up the user's `keybindings.json`, and returns what is wrong with it. The rest of a faulty file still holds. */
export function loadKeybindings(agentDir: string): string[] {
  const path = join(agentDir, "keybindings.json");
  try {
    return keybindings.configure(readConfig(path, Type.Object({})) ?? {}).map((problem) => `${path}: ${problem}.`);
  } catch (error) {
    return [messageOf(error)];
  }
}
