interface ImportMeta {
  /** A lazy loader for each matching file, keyed by its path. The bundler and the test runner both expand it. */
  glob<Module>(pattern: string): Record<string, () => Promise<Module>>;
}
