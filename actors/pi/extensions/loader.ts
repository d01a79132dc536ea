import { readFileSync } from "node:fs";
import { createJiti, type Jiti } from "jiti";
import { decodeText } from "../../../events/common/config-text.ts";
import { UserError } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import { compileCached } from "./compile-cache.ts";

export type Factory = (pi: object) => unknown;

/** Evaluates each extension's module once. A reload takes a new loader. */
export class Loader {
  readonly #jiti: Jiti;
  readonly #factories = new Map<string, Promise<Factory>>();

  constructor(virtualModules: Record<string, Fields>) {
    const options = { fsCache: false, transform: compileCached, moduleCache: false, virtualModules };
    this.#jiti = createJiti(import.meta.url, options);
  }

  factoryAt(path: string): Promise<Factory> {
    const factory = this.#factories.get(path) ?? this.#evaluate(path);
    this.#factories.set(path, factory);
    return factory;
  }

  async #evaluate(filename: string): Promise<Factory> {
    // Node's own loader would know nothing of the provided modules, and would keep the file over a reload.
    const options = { filename, async: true, forceTranspile: true, cache: {} };
    const exports = (await this.#jiti.evalModule(decodeText(readFileSync(filename)), options)) as { default?: unknown };
    const factory = exports?.default ?? exports;
    if (typeof factory !== "function") throw new UserError("Its default export is not a function.");
    return factory as Factory;
  }
}
