// Opens a saved session again, undoes a prompt with its files, and forks.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createAgent, messageText, scriptedModel } from "reprise-agent";
import { scratch } from "./scratch.mjs";

const paint = (content) => [{ calls: [{ name: "write", args: { path: "colour", content } }] }, { text: "Painted." }];
const options = { ...scratch(), ...scriptedModel([...paint("red"), ...paint("blue")]) };
const colour = () => readFileSync(join(options.cwd, "colour"), "utf8");

const first = await createAgent(options);
await first.session.prompt("Make it red.");
await first.close();

const agent = await createAgent({ ...options, session: first.session.id });
await agent.session.prompt("Make it blue.");
console.log(colour());

const { editorText } = await agent.session.undo();
console.log(`${colour()}, before "${editorText}"`);

await agent.clone();
console.log(`a copy: ${agent.session.header.parent === first.session.path}`);
console.log(messageText(agent.session.messages[0]));
await agent.close();
