import type { OpenFile } from "../kernel/index.ts";
import { openForReading } from "../kernel/index.ts";

/** Lends an open file to `use`, and closes it when that returns. */
export function withFile<Result>(path: string, use: (file: OpenFile) => Result): Result {
  const file = openForReading(path);
  try {
    return use(file);
  } finally {
    file.disk.closeSync(file.fd);
  }
}
