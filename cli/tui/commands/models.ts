import { UserError } from "../../../events/common/errors.ts";
import type { ThinkingLevel } from "../../../events/model.ts";
import { referenceOf } from "../../../events/model.ts";
import { levelsOf } from "../../cycling.ts";
import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";
import type { CompletionItem } from "../completion/provider.ts";
import { switchModel } from "../model-choice.ts";
import { fuzzyFilter } from "../widgets/fuzzy.ts";
import { labelled } from "../widgets/list.ts";
import { Picker } from "../widgets/picker.ts";

/** Nothing is offered for no letters, so that Enter there runs the command as it stands. */
function offer(values: readonly string[], prefix: string): CompletionItem[] {
  const found = prefix ? fuzzyFilter(values, prefix, String) : [];
  return found.map((value) => ({ value, label: value, submits: true }));
}

async function chooseThinking(app: App, named: string): Promise<void> {
  const { session, stage, agent } = app;
  const levels = levelsOf(session);
  if (!session.model?.reasoning) throw new UserError("This model has no thinking levels.");
  const pick = (): Promise<{ level?: ThinkingLevel; saves?: boolean } | undefined> =>
    stage.layers.open((done) => {
      const picker: Picker<ThinkingLevel> = new Picker<ThinkingLevel>({
        title: "Thinking level",
        items: (): ThinkingLevel[] => levels,
        draw: labelled(levels, (level) => [level, level === session.thinkingLevel ? "✓" : ""]),
        start: (level): boolean => level === session.thinkingLevel,
        choose: (level): void => done({ level }),
        cancel: done,
        keys: { "app.thinking.save": (): void => done({ level: picker.list.selected, saves: true }) },
        hints: [["app.thinking.save", "choose as the default"]],
      });
      return picker;
    });
  const { level, saves } = named
    ? { level: levels.find((one) => one === named.toLowerCase()), saves: false }
    : ((await pick()) ?? {});
  if (named && !level) throw new UserError(`This model has no thinking level "${named}". It has ${levels.join(", ")}.`);
  if (!level) return;
  session.setThinkingLevel(level);
  if (saves) await agent.settings.set(["defaultThinkingLevel"], level);
  stage.flash(`Thinking: ${level}${saves ? ", now the default" : ""}`);
}

export const commands: SlashCommand[] = [
  {
    name: "model",
    argumentHint: "[name]",
    description: "Choose a model",
    async run(app, pattern): Promise<void> {
      if (pattern) await switchModel(app, await app.agent.models.resolve({ pattern }));
      else await (await import("../pickers/models.ts")).pickModel(app);
    },
    completeArguments: async ({ agent }, prefix): Promise<CompletionItem[]> =>
      offer((await agent.models.available()).map(referenceOf), prefix),
  },
  {
    name: "scoped-models",
    description: "Choose the models to cycle through",
    run: async (app): Promise<void> => (await import("../pickers/models.ts")).pickScope(app),
  },
  {
    name: "thinking",
    argumentHint: "[level]",
    description: "Choose how hard the model thinks",
    run: chooseThinking,
    completeArguments: async (app, prefix): Promise<CompletionItem[]> => offer(levelsOf(app.session), prefix),
  },
  {
    name: "login",
    argumentHint: "[provider or address]",
    description: "Sign in, save a key, or add a gateway",
    run: async (app, provider): Promise<void> => (await import("../pickers/login.ts")).logIn(app, provider),
    completeArguments: async ({ agent }, prefix): Promise<CompletionItem[]> =>
      offer(
        agent.models.providers().map(({ id }) => id),
        prefix,
      ),
  },
  {
    name: "logout",
    argumentHint: "[provider]",
    description: "Remove saved credentials",
    run: async (app, provider): Promise<void> => (await import("../pickers/login.ts")).logOut(app, provider),
  },
];
