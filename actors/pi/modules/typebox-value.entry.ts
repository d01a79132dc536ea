import { Compile } from "typebox/compile";

export * from "typebox/value";
export { Compile };

/** Its name before TypeBox 1. */
export const TypeCompiler: { Compile: typeof Compile } = { Compile };
