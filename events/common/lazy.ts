type Loaded<Value> = Value extends (...args: infer Args) => infer Result
  ? (...args: Args) => Promise<Awaited<Result>>
  : never;

/** A module's function that loads the module when it is first called, so that naming it costs a start nothing. */
export function lazy<Module, Name extends keyof Module>(load: () => Promise<Module>, name: Name): Loaded<Module[Name]> {
  const call = async (...args: unknown[]): Promise<unknown> =>
    ((await load())[name] as (...args: unknown[]) => unknown)(...args);
  return call as Loaded<Module[Name]>;
}
