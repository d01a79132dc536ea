import { UserError } from "../../../events/common/errors.ts";
import { shortCount } from "../../../events/common/wording.ts";
import type { ModelSpec } from "../../../events/model.ts";
import { referenceOf } from "../../../events/model.ts";
import type { App } from "../app.ts";
import { switchModel } from "../model-choice.ts";
import { inertLine } from "../text/inert.ts";
import { spread } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { fuzzyFilter } from "../widgets/fuzzy.ts";
import { Picker } from "../widgets/picker.ts";

const searchText = (model: ModelSpec): string => `${referenceOf(model)} ${model.name}`;

function modelRow(model: ModelSpec, width: number, isSelected: boolean, mark: string): string {
  const id = inertLine(model.id);
  const left = `${mark} ${isSelected ? theme.bold(theme.fg("accent", id)) : id} ${theme.fg("muted", inertLine(model.provider))}`;
  return spread(left, width > 50 ? theme.fg("dim", shortCount(model.contextWindow)) : "", width);
}

function about({ name, reasoning, input, cost, isUnpriced }: ModelSpec): string {
  const price = cost.input + cost.output > 0 && `$${cost.input} in, $${cost.output} out per million tokens`;
  return inertLine(
    [name, reasoning && "thinks", input.includes("image") && "sees images", isUnpriced ? "no known price" : price]
      .filter(Boolean)
      .join(" · "),
  );
}

/** The models that have credentials, those in the cycle first, and the names of those. */
async function offered({ agent, stage }: App): Promise<{ models: ModelSpec[]; scope: string[] }> {
  await stage.attempt(() => agent.models.reload());
  const scoped = (await agent.scopedModels()).map(({ model }) => model);
  const scope = scoped.map(referenceOf);
  const models = [
    ...scoped,
    ...(await agent.models.available()).filter((model) => !scope.includes(referenceOf(model))),
  ];
  if (models.length === 0) throw new UserError("No model has credentials. Add some with /login.");
  return { models, scope };
}

export async function pickModel(app: App): Promise<void> {
  const { agent, stage, session } = app;
  const { models } = await offered(app);
  const isCurrent = (model: ModelSpec): boolean =>
    session.model !== undefined && referenceOf(model) === referenceOf(session.model);
  const choice = await stage.layers.open<{ model?: ModelSpec; saves?: boolean }>((done) => {
    const picker: Picker<ModelSpec> = new Picker<ModelSpec>({
      title: "Model",
      placeholder: "Type to search",
      items: (query): ModelSpec[] => fuzzyFilter(models, query, searchText),
      draw: (model, width, isSelected): string =>
        modelRow(model, width, isSelected, isCurrent(model) ? theme.fg("success", "✓") : " "),
      about,
      start: isCurrent,
      choose: (model): void => done({ model }),
      cancel: done,
      keys: { "app.models.save": (): void => done({ model: picker.list.selected, saves: true }) },
      hints: [["app.models.save", "choose as the default"]],
    });
    return picker;
  });
  const model = choice?.model;
  if (!model) return;
  await switchModel(app, { model });
  if (!choice.saves) return;
  await agent.settings.edit("user", () => [
    { path: ["defaultProvider"], value: model.provider },
    { path: ["defaultModel"], value: model.id },
  ]);
  stage.notify(`New sessions start with ${referenceOf(model)}.`);
}

/** Chooses and orders the models that the cycling keys go through. */
export async function pickScope(app: App): Promise<void> {
  const { agent, stage } = app;
  const { models, scope } = await offered(app);
  const ticked = new Set(models.filter((model) => scope.includes(referenceOf(model))));
  const patternsNow = agent.options.models ?? agent.settings.current.enabledModels ?? [];
  // A thinking level that was written after a model stays with it.
  const patterns = (): string[] =>
    models
      .filter((model) => ticked.has(model))
      .map(
        (model) =>
          patternsNow.find((pattern) => pattern.replace(/:[a-z]+$/, "") === referenceOf(model)) ?? referenceOf(model),
      );

  const saves = await stage.layers.open<boolean>((done) => {
    const tick = (some: readonly ModelSpec[], isTicked: boolean = !some.every((model) => ticked.has(model))): void => {
      for (const model of some) isTicked ? ticked.add(model) : ticked.delete(model);
      agent.options.models = patterns();
    };
    const move = (step: number): void => {
      const from = models.indexOf(picker.list.selected as ModelSpec);
      if (from < 0 || !models[from + step]) return;
      models.splice(from + step, 0, ...models.splice(from, 1));
      tick([]);
      picker.refresh();
    };
    const picker: Picker<ModelSpec> = new Picker<ModelSpec>({
      title: (): string => `Models to cycle through · ${ticked.size || "all"}`,
      placeholder: "Type to search",
      verb: "tick",
      items: (query): ModelSpec[] => fuzzyFilter(models, query, searchText),
      draw: (model, width, isSelected): string =>
        modelRow(model, width, isSelected, ticked.has(model) ? theme.fg("success", "[✓]") : theme.fg("dim", "[ ]")),
      choose: (model): void => tick([model]),
      cancel: done,
      keys: {
        "app.models.save": (): void => done(true),
        "app.models.enableAll": (): void => tick(picker.list.items, true),
        "app.models.clearAll": (): void => tick(picker.list.items, false),
        "app.models.toggleProvider": (): void =>
          tick(models.filter(({ provider }) => provider === picker.list.selected?.provider)),
        "app.models.reorderUp": (): void => move(-1),
        "app.models.reorderDown": (): void => move(1),
      },
      hints: [
        ["app.models.save", "save"],
        ["app.models.enableAll", "all"],
        ["app.models.clearAll", "none"],
        ["app.models.toggleProvider", "provider"],
        ["app.models.reorderUp", "move up"],
        ["app.models.reorderDown", "move down"],
      ],
    });
    return picker;
  });
  if (!saves) return;
  await agent.settings.set(["enabledModels"], ticked.size > 0 ? patterns() : undefined);
  stage.notify("The models to cycle through are saved.");
}
