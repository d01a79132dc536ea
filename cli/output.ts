import { plainText } from "../events/common/plain-text.ts";

const BATCH_CHARS = 64 * 1024;

/** `JSON.stringify` leaves the controls from U+007F to U+009F as they are, and terminals obey some of them. */
export function jsonLine(value: unknown): string {
  const json = JSON.stringify(value);
  const escaped = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  return `${process.stdout.isTTY ? json.replace(/[\x7f-\x9f]/g, escaped) : json}\n`;
}

let lastWarning: string | undefined;

/** A failure is often both an event and an error, and is told once. */
export function warn(message: string): void {
  if (message === lastWarning) return;
  lastWarning = message;
  process.stderr.write(`reprise: ${plainText(message)}\n`);
}

/** Standard output for one owner. Writes are batched, and a slow reader holds up the writer that awaits them. */
export class Output {
  readonly #send = process.stdout.write.bind(process.stdout);
  readonly #onClosed?: () => void;
  #pending = "";
  #isScheduled = false;
  #lastWrite: Promise<void> = Promise.resolve();
  /** The reader has gone. */
  isClosed: boolean = false;
  /** A write has failed, and not merely for want of a reader. */
  hasFailed: boolean = false;

  /** From now on, whatever else is printed, by an extension say, goes to standard error. */
  constructor(onClosed?: () => void) {
    process.stdout.write = process.stderr.write.bind(process.stderr) as typeof process.stdout.write;
    this.#onClosed = onClosed;
    process.stdout.on("error", (error) => this.#close(error));
  }

  /** Returns a promise only when the writer should wait. */
  write(text: string): Promise<void> | undefined {
    this.#pending += text;
    if (this.#pending.length >= BATCH_CHARS || process.stdout.writableNeedDrain) return this.flush();
    if (!this.#isScheduled) setImmediate(() => this.flush());
    this.#isScheduled = true;
    return undefined;
  }

  json(value: unknown): Promise<void> | undefined {
    return this.write(jsonLine(value));
  }

  /** Resolves once the reader has taken everything, or has gone. */
  flush(): Promise<void> {
    const text = this.#pending;
    [this.#pending, this.#isScheduled] = ["", false];
    if (text && !this.isClosed)
      this.#lastWrite = new Promise((resolve) =>
        this.#send(text, (error) => resolve(error ? this.#close(error) : undefined)),
      );
    return this.#lastWrite;
  }

  #close(error: NodeJS.ErrnoException): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.hasFailed = error.code !== "EPIPE" && error.code !== "ECONNRESET";
    if (this.hasFailed) warn(`The output could not be written: ${error.message}`);
    this.#onClosed?.();
  }
}
