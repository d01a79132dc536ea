import type { ModelSpec } from "../../../events/model.ts";
import type { Snapshot } from "../../../providers/catalogue/bundled.ts";
import { type ModelType, specOf, typeOf } from "../../../providers/catalogue/model.ts";

declare global {
  interface ImportMeta {
    glob<Module>(pattern: string, options: { eager: true }): Record<string, Module>;
  }
}

const files = import.meta.glob<{ default: Snapshot }>("../../../providers/catalogue/data/*.json", { eager: true });

/** The models that reprise ships with, for a caller that cannot wait. */
export function shippedModels(provider: string, type: ModelType): ModelSpec[] {
  const models = files[`../../../providers/catalogue/data/${provider}.json`]?.default.models ?? [];
  return models.filter((model) => typeOf(model) === type).map(specOf);
}
