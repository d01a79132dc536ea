import type { TSchema } from "@sinclair/typebox";
import { type TypeCheck, TypeCompiler } from "@sinclair/typebox/compiler";
import { Check } from "@sinclair/typebox/value";
import { memo } from "./memo.ts";

/** Compiling a schema costs as much as this many checks, which a short run never makes. */
const CHECKS_BEFORE_COMPILING = 20;

const useOf = memo((_schema: TSchema): { count: number; compiled?: TypeCheck<TSchema> } => ({ count: 0 }));

/** TypeBox's `Check`, compiled once a schema has been used often. */
export function conforms(schema: TSchema, value: unknown): boolean {
  const use = useOf(schema);
  if (++use.count === CHECKS_BEFORE_COMPILING) use.compiled = TypeCompiler.Compile(schema);
  return use.compiled ? use.compiled.Check(value) : Check(schema, value);
}
