import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { plainText } from "../../events/common/plain-text.ts";
import { openInBrowser } from "../../providers/credentials/browser.ts";
import type { LoginUi } from "../../providers/registry.ts";

/** A login over standard input and standard error. Answers may be piped in, one a line. Close it when done. */
export function terminalLogin({ opensBrowser }: { opensBrowser: boolean }): LoginUi & { close(): void } {
  const { stdin, stderr } = process;
  const say = (text: string): void => void stderr.write(`${plainText(text)}\n`);
  let isMuted = false;
  const echo = new Writable({
    write(chunk, _encoding, done): void {
      if (!isMuted) stderr.write(chunk);
      done();
    },
  });
  const reader = createInterface({
    input: stdin,
    output: Object.assign(echo, { columns: stderr.columns }),
    terminal: Boolean(stdin.isTTY),
    historySize: 0,
  });
  const lines = reader[Symbol.asyncIterator]();
  const cancel = new AbortController();
  reader.on("SIGINT", () => cancel.abort());

  const read = async (prompt: string, isSecret = false, signal = cancel.signal): Promise<string | undefined> => {
    reader.setPrompt(`${plainText(prompt)}: `);
    reader.prompt();
    isMuted = isSecret;
    const endLine = (): void => say("");
    signal.addEventListener("abort", endLine);
    const { value } = await lines.next();
    signal.removeEventListener("abort", endLine);
    if (!signal.aborted && (isSecret || !stdin.isTTY || value === undefined)) endLine();
    isMuted = false;
    return value;
  };

  return {
    signal: cancel.signal,
    close: () => reader.close(),
    notify: say,
    showUrl(url, instructions = "Sign in at this address:"): void {
      say(`${instructions}\n\n${url}\n`);
      if (opensBrowser) openInBrowser(url);
    },
    ask: ({ message, placeholder, isSecret, signal }) =>
      read(placeholder ? `${message} [${placeholder}]` : message, isSecret, signal),
    async choose(message, options): Promise<string | undefined> {
      say([message, ...options.map(({ label }, index) => `${String(index + 1).padStart(3)}  ${label}`)].join("\n"));
      const aborted = new Promise<undefined>((resolve) =>
        cancel.signal.addEventListener("abort", () => resolve(undefined)),
      );
      for (;;) {
        const answer = (await Promise.race([read("Number"), aborted]))?.trim();
        const option = options[Number(answer) - 1] ?? options.find(({ id }) => id === answer);
        if (option || answer === undefined) return option?.id;
      }
    },
  };
}
