import { delimiter, dirname } from "node:path";
import { ripgrepPath } from "../files/ripgrep-path.ts";
import { withoutStandIn } from "./stand-in.ts";

const noEditor = (advice: string): string =>
  `echo 'No editor can open here, so the text was left as it was. ${advice}' >&2; :`;

/** What a model's command gets beyond the user's environment: ripgrep, and editors that wait for nobody. */
export function unattendedEnvironment(command: string, given: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const pathName = Object.keys(process.env).find((name) => /^path$/i.test(name)) ?? "PATH";
  const path = given[pathName] ?? withoutStandIn(process.env)[pathName];
  return {
    EDITOR: "false",
    VISUAL: "false",
    // These would overrule an editor that the command chooses with `git -c`.
    GIT_EDITOR: command.includes("core.editor") ? undefined : noEditor("Give a new message with -m or -F."),
    GIT_SEQUENCE_EDITOR: command.includes("sequence.editor")
      ? undefined
      : noEditor("Set GIT_SEQUENCE_EDITOR to change it."),
    ...given,
    ...(path && ripgrepPath() && { [pathName]: path + delimiter + dirname(ripgrepPath() as string) }),
  };
}
