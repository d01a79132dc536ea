import { AsyncLocalStorage } from "node:async_hooks";
import type { Extension } from "./extension.ts";

/** Whose code is running, and where its errors go. */
interface Author {
  extension: Extension;
  report(error: unknown): void;
}

const authors = new AsyncLocalStorage<Author>();

function capture(error: Error): void {
  const author = authors.getStore();
  if (author) author.report(error);
  else if (!process.emit("uncaughtException", error)) {
    // Nobody takes it, so the process ends as it would have without extensions.
    process.setUncaughtExceptionCaptureCallback(null);
    process.nextTick(() => {
      throw error;
    });
  }
}

/** Runs code so that an error from a timer or a promise that it leaves behind is reported, and ends nothing. */
export function runAs<Result>(author: Author, code: () => Result): Result {
  if (!process.hasUncaughtExceptionCaptureCallback()) process.setUncaughtExceptionCaptureCallback(capture);
  return authors.run(author, code);
}

export function runningExtension(): Extension | undefined {
  return authors.getStore()?.extension;
}
