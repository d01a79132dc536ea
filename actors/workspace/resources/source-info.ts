export const RESOURCE_KINDS = ["extensions", "skills", "prompts", "themes"] as const;
export type ResourceKind = (typeof RESOURCE_KINDS)[number];

/** Where a resource came from, in the form that Pi's extensions and RPC clients know. */
export interface SourceInfo {
  path: string;
  /** `auto` for a usual folder, `local` for a listed path, `cli`, `builtin`, or a package as it was written. */
  source: string;
  scope: "user" | "project" | "temporary";
  origin: "package" | "top-level";
  baseDir?: string;
}

/** A resource that was found, whether or not the settings let it load. */
export interface Located {
  kind: ResourceKind;
  sourceInfo: SourceInfo;
  enabled: boolean;
}

/** Takes a problem that costs one resource and does not stop the run. */
export type Warn = (message: string) => void;
