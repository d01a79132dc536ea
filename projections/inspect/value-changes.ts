export interface ValueChange {
  path: string;
  before: unknown;
  after: unknown;
}

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** The leaves in which two values differ. A list whose length changed counts as a whole. */
export function valueChanges(before: unknown, after: unknown, path: string = ""): ValueChange[] {
  if (before === after) return [];
  if (!isContainer(before) || !isContainer(after) || (Array.isArray(before) && before.length !== after.length))
    return [{ path, before, after }];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
    valueChanges(before[key], after[key], Array.isArray(after) ? `${path}[${key}]` : path ? `${path}.${key}` : key),
  );
}
