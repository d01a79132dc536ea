import type { TSchema } from "@sinclair/typebox";
import { type TypeCheck, TypeCompiler } from "@sinclair/typebox/compiler";
import { Check } from "@sinclair/typebox/value";

/** Compiling a schema costs as much as this many checks, which a short run never makes. */
const CHECKS_BEFORE_COMPILING = 20;

const uses = new WeakMap<TSchema, { count: number; compiled?: TypeCheck<TSchema> }>();

/** TypeBox's `Check`, compiled once a schema has been used often. */
export function conforms(schema: TSchema, value: unknown): boolean {
  const use = uses.get(schema) ?? { count: 0, compiled: undefined };
  if (use.count === 0) uses.set(schema, use);
  if (++use.count === CHECKS_BEFORE_COMPILING) use.compiled = TypeCompiler.Compile(schema);
  return use.compiled ? use.compiled.Check(value) : Check(schema, value);
}
