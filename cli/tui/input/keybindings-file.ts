import { join } from "node:path";
import * as Type from "@sinclair/typebox";
import { messageOf } from "../../../events/common/errors.ts";
import { readConfig } from "../../../tools/files/local.ts";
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
