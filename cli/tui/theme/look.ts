import { type Theme, theme } from "./theme.ts";

let version = 0;
let seenTheme: Theme | undefined;
const listeners = new Set<() => void>();

/** Changes when rows that were kept would now be drawn otherwise: there is a new theme, or a painter has loaded. */
export function lookVersion(): number {
  if (seenTheme !== theme) version++;
  seenTheme = theme;
  return version;
}

export function lookChanged(): void {
  version++;
  for (const listener of listeners) listener();
}

export function onPainterLoaded(listener: () => void): () => void {
  listeners.add(listener);
  return (): void => void listeners.delete(listener);
}

/**
 * A module that makes text prettier and is slow to load. Asking for it gives nothing at first, and has it loaded once
 * the frame and any keys that wait are dealt with. If it cannot be loaded, as after an upgrade, text stays plain.
 */
export function painter<Module>(load: () => Promise<Module>): () => Module | undefined {
  let module: Module | undefined;
  let isAsked = false;
  const loaded = (result: Module): void => {
    module = result;
    lookChanged();
  };
  return (): Module | undefined => {
    if (!isAsked) setTimeout(() => load().then(loaded, () => {}), 20);
    isAsked = true;
    return module;
  };
}
