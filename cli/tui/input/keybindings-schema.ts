import * as Type from "@sinclair/typebox";
import { ACTIONS } from "./actions.ts";

/** The schema of `keybindings.json`. */
export const KeybindingsFile = Type.Object(
  Object.fromEntries(
    Object.entries(ACTIONS).map(([action, [keys, description]]) => [
      action,
      Type.Optional(
        Type.Union([Type.String(), Type.Array(Type.String())], {
          description,
          default: keys.split(" ").filter(Boolean),
        }),
      ),
    ]),
  ),
);
