export interface ShellWord {
  text: string;
  /** Without its quotes. */
  value: string;
  /** False if it holds a variable, a substitution or braces. */
  isKnown: boolean;
  hasGlob?: boolean;
}

export function operandsOf(args: ShellWord[]): ShellWord[] {
  return args.filter(({ value }) => !value.startsWith("-"));
}
