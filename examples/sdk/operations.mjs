// Points the built-in tools at files in memory. The same seam leads to a container or another machine.
import { join } from "node:path";
import { createAgent, scriptedModel } from "reprise-agent";
import { scratch } from "./scratch.mjs";

const folders = scratch();
const path = join(folders.cwd, "notes.txt");
const files = new Map([[path, Buffer.from("Ship on Friday.")]]);

const inMemory = {
  async readFile(file) {
    const bytes = files.get(file);
    if (!bytes) throw Object.assign(new Error(`${file} does not exist`), { code: "ENOENT" });
    return bytes;
  },
  access: async (file) => void (await inMemory.readFile(file)),
  writeFile: async (file, bytes) => void files.set(file, Buffer.from(bytes)),
};

const model = scriptedModel([
  { calls: [{ name: "read", args: { path: "notes.txt" } }] },
  { calls: [{ name: "edit", args: { path: "notes.txt", edits: [{ oldText: "Friday", newText: "Monday" }] } }] },
  { text: "Moved." },
]);
// A tool without operations would still use this machine, so only these two are on.
const agent = await createAgent({
  ...folders,
  ...model,
  tools: ["read", "edit"],
  operations: { read: inMemory, edit: inMemory },
});
await agent.session.prompt("Move the release.");
console.log(String(files.get(path)));
await agent.close();
