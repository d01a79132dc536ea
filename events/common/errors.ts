/** A failure that the user can act on. It is shown as its message, with no stack trace. */
export class UserError extends Error {
  readonly exitCode: number = 1;
}

/** A command line that cannot be understood. */
export class UsageError extends UserError {
  override readonly exitCode: number = 2;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as { code?: string } | undefined)?.code;
}
