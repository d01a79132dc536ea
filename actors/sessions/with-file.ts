import type { OpenFile } from "../journal/disk.ts";
import { openForReading } from "../journal/reader.ts";

/** Lends an open file to `use`, and closes it when that returns. */
export function withFile<Result>(path: string, use: (file: OpenFile) => Result): Result {
  const file = openForReading(path);
  try {
    return use(file);
  } finally {
    file.disk.closeSync(file.fd);
  }
}
