import { createInterface } from "node:readline";

/** Asks a question at the terminal. Enter alone gives the `usual` answer, and Ctrl+C and Ctrl+D mean no. */
export async function agrees(question: string, usual: boolean): Promise<boolean> {
  const reader = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await new Promise<string>((resolve) =>
    reader.on("close", () => resolve("no")).question(`${question} ${usual ? "[Y/n]" : "[y/N]"} `, resolve),
  );
  reader.close();
  return answer.trim() ? /^y(es)?$/i.test(answer.trim()) : usual;
}
