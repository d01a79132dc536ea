import type { Entry } from "../events/entries.ts";

export type EntryRef = Entry["parentId"];

/** Every entry of a session, in the order in which they were added. It only grows. */
export class Tree {
  readonly #byId = new Map<string, Entry>();
  readonly #labels = new Map<string, { label: string; at: number }>();

  add(entry: Entry): void {
    if (this.#byId.has(entry.id)) return;
    this.#byId.set(entry.id, entry);
    if (entry.type !== "label") return;
    if (entry.label) this.#labels.set(entry.targetId, { label: entry.label, at: entry.at });
    else this.#labels.delete(entry.targetId);
  }

  get(id: EntryRef): Entry | undefined {
    return id === null ? undefined : this.#byId.get(id);
  }

  entries(): Entry[] {
    return [...this.#byId.values()];
  }

  labelOf(id: string): { label: string; at: number } | undefined {
    return this.#labels.get(id);
  }

  /** The children of each entry, oldest first. Roots, and entries whose parent is missing, are under null. */
  children(): Map<EntryRef, Entry[]> {
    const children = new Map<EntryRef, Entry[]>();
    for (const entry of this.#byId.values()) {
      const parentId = this.get(entry.parentId)?.id ?? null;
      const siblings = children.get(parentId);
      if (siblings) siblings.push(entry);
      else children.set(parentId, [entry]);
    }
    return children;
  }

  /** From the root down to this entry. */
  pathTo(id: EntryRef): Entry[] {
    const path: Entry[] = [];
    // The bound ends a cycle of parents, which only a file from elsewhere can hold.
    for (let entry = this.get(id); entry && path.length < this.#byId.size; entry = this.get(entry.parentId))
      path.push(entry);
    return path.reverse();
  }

  /** The entries on each side of the common ancestor, oldest first. */
  between(fromId: EntryRef, toId: EntryRef): { ancestorId: EntryRef; left: Entry[]; entered: Entry[] } {
    const [from, to] = [this.pathTo(fromId), this.pathTo(toId)];
    let shared = 0;
    while (shared < from.length && from[shared] === to[shared]) shared++;
    return { ancestorId: from[shared - 1]?.id ?? null, left: from.slice(shared), entered: to.slice(shared) };
  }
}
