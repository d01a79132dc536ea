import { EventEmitter, once } from "node:events";
import type { Home } from "../sessions/home.ts";

/** A client of `reprise --mode rpc`. A line of standard output that is not JSON fails the test. */
export function connect(home: Home, args: string[] = []) {
  const { child, output, done } = home.start(["--mode", "rpc", ...args]);
  const records: any[] = [];
  const arrivals = new EventEmitter().setMaxListeners(0);
  let [rest, sent] = ["", 0];
  child.stdout.setEncoding("utf8").on("data", (text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop()!;
    for (const line of lines) records.push(JSON.parse(line));
    arrivals.emit("record");
  });

  /** Waits for the nth record that has these fields. */
  async function next(fields: object, nth = 0) {
    const fits = (record: any) => Object.entries(fields).every(([name, value]) => record[name] === value);
    while (!records.filter(fits)[nth]) await once(arrivals, "record");
    return records.filter(fits)[nth];
  }

  const write = (...lines: object[]) => child.stdin.write(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));

  function send(type: string, fields: object = {}) {
    const id = `c${sent++}`;
    write({ id, type, ...fields });
    return next({ type: "response", id });
  }

  async function call(type: string, fields?: object) {
    const { success, data, error } = await send(type, fields);
    if (!success) throw new Error(error);
    return data;
  }

  async function prompt(message: string) {
    const settled = records.filter(({ type }) => type === "agent_settled").length;
    await call("prompt", { message });
    return next({ type: "agent_settled" }, settled);
  }

  return { child, output, done, records, next, write, send, call, prompt };
}
