import type { Tool } from "../tool.ts";

export type Namespace = NonNullable<Tool["namespace"]> & {
  /** Why it has no tools at present, as a sentence. */
  absence?: string;
};

/** The tools that scripts and searches can reach. Some may still be on their way. */
export interface Catalogue {
  tools(): Tool[];
  tool(name: string): Tool | undefined;
  namespaces(): Namespace[];
  /** Waits until one namespace has its tools or has failed. */
  awaitNamespace(name: string): Promise<void>;
  /** Waits a little for the namespaces that are still coming, or if `patiently`, for as long as they take. */
  awaitAll(patiently?: boolean): Promise<void>;
}

/** What is left of a name whose case and punctuation do not count. */
export function folded(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

export function spellingsOf({ name, aliases = [] }: Namespace): string[] {
  return [name, ...aliases].map(folded);
}

export function namespaceNamed(catalogue: Catalogue, name: string): Namespace | undefined {
  const all = catalogue.namespaces();
  return (
    all.find((namespace) => namespace.name === name || namespace.aliases?.includes(name)) ??
    all.find((namespace) => spellingsOf(namespace).includes(folded(name)))
  );
}

export function absencesOf(catalogue: Catalogue): string[] {
  return catalogue.namespaces().flatMap(({ absence }) => absence ?? []);
}
