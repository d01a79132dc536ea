import { allowedInProject, changeAllowedInProject } from "../../../actors/workspace/index.ts";
import { PERMISSION_MODES } from "../../../events/guards.ts";
import { MODE_WORDS } from "../../permission-words.ts";
import type { App } from "../app.ts";
import { inertLine } from "../text/inert.ts";
import { choose, confirm } from "../widgets/dialogs.ts";

interface Row {
  label: string;
  description: string;
  /** A row that takes something away asks this first. */
  question?: string;
  act(): unknown;
}

const others = (rule: string, rules: readonly string[] = []): string[] => rules.filter((one) => one !== rule);

function rowsOf({ agent, session }: App): Row[] {
  const { mode: current, allowed, extensions } = session.guards;
  const { settings, agentDir, cwd } = agent;
  const removal = (label: string, description: string, act: () => unknown): Row => ({
    label: `  ${inertLine(label)}`,
    description,
    question: `Remove this?\n${label}`,
    act,
  });
  return [
    ...PERMISSION_MODES.map((mode) => ({
      label: `${mode === current ? "●" : "○"} ${mode}`,
      description: MODE_WORDS[mode],
      act: (): void => session.setGuards({ mode }),
    })),
    ...extensions.map((name) => removal(`guard ${name}`, "this session", () => agent.liftGuard(name))),
    ...allowed.map((rule) =>
      removal(`allow ${rule}`, "this session", () => session.setGuards({ allowed: others(rule, allowed) })),
    ),
    ...allowedInProject(agentDir, cwd).map((rule) =>
      removal(`allow ${rule}`, "this project", () => changeAllowedInProject(agentDir, cwd, (all) => others(rule, all))),
    ),
    ...(["user", "project"] as const).flatMap((scope) =>
      (["allow", "ask", "deny"] as const).flatMap((list) =>
        (settings[scope].permissions?.[list] ?? []).map((rule) =>
          removal(`${list} ${rule}`, scope === "user" ? "your settings" : "the project's settings", () =>
            settings.edit(scope, ({ permissions }) => {
              const at = permissions?.[list]?.indexOf(rule) ?? -1;
              return at < 0 ? [] : [{ path: ["permissions", list, at], value: undefined }];
            }),
          ),
        ),
      ),
    ),
  ];
}

/** The modes, then every guard and rule that is in force. */
export async function editPermissions(app: App): Promise<void> {
  const { layers } = app.stage;
  for (;;) {
    const rows = rowsOf(app);
    const message = rows.length > PERMISSION_MODES.length ? "Choose a mode, or a rule to remove." : undefined;
    const start = rows[PERMISSION_MODES.indexOf(app.session.guards.mode)];
    const choices = rows.map((row) => ({ ...row, value: row }));
    const row = await choose(layers, { title: "Permissions", message, start }, choices);
    if (!row?.question) return void row?.act();
    if (await confirm(layers, { title: row.question })) await row.act();
  }
}
