import type { TLiteral, TObject, TProperties, TUnion } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";

export const Json = Type.Unknown();
export const JsonObject = Type.Record(Type.String(), Json);

export function oneOf<const Names extends string[]>(
  ...names: Names
): TUnion<{ [N in keyof Names]: TLiteral<Names[N]> }> {
  return Type.Union(names.map((name) => Type.Literal(name))) as never;
}

/** One member of a union that is told apart by its `type`. */
export function tagged<Tag extends string, Fields extends TProperties>(
  type: Tag,
  fields: Fields,
): TObject<{ type: TLiteral<Tag> } & Fields> {
  return Type.Object({ type: Type.Literal(type), ...fields });
}
