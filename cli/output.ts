import { plainText } from "../events/plain-text.ts";

const BATCH_CHARS = 64 * 1024;

export function warn(message: string): void {
  process.stderr.write(`reprise: ${plainText(message)}\n`);
}

/** Standard output for one owner. Writes are batched, and a slow reader holds up the writer that awaits them. */
export class Output {
  private readonly send = process.stdout.write.bind(process.stdout);
  private pending = "";
  private isScheduled = false;
  private lastWrite: Promise<void> = Promise.resolve();
  /** The reader has gone. */
  isClosed: boolean = false;

  /** From now on, whatever else is printed, by an extension say, goes to standard error. */
  constructor(onClosed?: () => void) {
    process.stdout.write = process.stderr.write.bind(process.stderr) as typeof process.stdout.write;
    process.stdout.on("error", (error: NodeJS.ErrnoException) => {
      if (this.isClosed) return;
      this.isClosed = true;
      if (error.code !== "EPIPE" && error.code !== "ECONNRESET")
        warn(`The output could not be written: ${error.message}`);
      onClosed?.();
    });
  }

  /** Returns a promise only when the writer should wait. */
  write(text: string): Promise<void> | undefined {
    this.pending += text;
    if (this.pending.length >= BATCH_CHARS || process.stdout.writableNeedDrain) return this.flush();
    if (!this.isScheduled) setImmediate(() => this.flush());
    this.isScheduled = true;
    return undefined;
  }

  json(value: unknown): Promise<void> | undefined {
    return this.write(`${JSON.stringify(value)}\n`);
  }

  /** Resolves once the reader has taken everything, or has gone. */
  flush(): Promise<void> {
    const text = this.pending;
    [this.pending, this.isScheduled] = ["", false];
    if (text && !this.isClosed) this.lastWrite = new Promise((resolve) => this.send(text, () => resolve()));
    return this.lastWrite;
  }
}
