import { formatSize, truncateTail } from "../truncate.ts";
import { OutputDecoder } from "./output-text.ts";

const BLOCK_BYTES = 64 * 1024;
/** A server may print for days. */
const MAX_BLOCKS = 256;

/** All that a command has printed, for people to watch. */
export class JobLog {
  readonly #blocks: Buffer[] = [];
  readonly #followers = new Set<(data: Buffer) => void>();
  #usedOfLast = BLOCK_BYTES;
  #droppedBytes = 0;

  push(data: Buffer): void {
    for (let at = 0; at < data.length; ) {
      if (this.#usedOfLast === BLOCK_BYTES) this.#addBlock();
      const copied = data.copy(this.#blocks.at(-1) as Buffer, this.#usedOfLast, at);
      this.#usedOfLast += copied;
      at += copied;
    }
    for (const follower of this.#followers) follower(data);
  }

  follow(listener: (text: string) => void, { fromStart = true }: { fromStart?: boolean } = {}): () => void {
    const decoder = new OutputDecoder();
    const follower = (data: Buffer): void => listener(decoder.write(data));
    if (fromStart) {
      const gap = this.#droppedBytes ? `[The first ${formatSize(this.#droppedBytes)} were not kept.]\n` : "";
      listener(gap + decoder.write(this.#joined(this.#blocks)));
    }
    this.#followers.add(follower);
    return (): void => void this.#followers.delete(follower);
  }

  tail(): string {
    return truncateTail(new OutputDecoder().write(this.#joined(this.#blocks.slice(-2)))).content;
  }

  #joined(lastBlocks: Buffer[]): Buffer {
    return Buffer.concat(lastBlocks, (lastBlocks.length - 1) * BLOCK_BYTES + this.#usedOfLast);
  }

  #addBlock(): void {
    const oldest = this.#blocks.length === MAX_BLOCKS ? this.#blocks.shift() : undefined;
    if (oldest) this.#droppedBytes += BLOCK_BYTES;
    this.#blocks.push(oldest ?? Buffer.allocUnsafe(BLOCK_BYTES));
    this.#usedOfLast = 0;
  }
}
