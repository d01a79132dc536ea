import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { converse, desk } from "./harness.ts";

test("the model and the thinking level change by picker, by name and by key, and can become the default", async () => {
  const { open, read, server } = await desk();
  const terminal = await open();
  terminal.press("C-l");
  await terminal.shows("❯ ✓ mock-1");
  terminal.type("thk");
  await terminal.shows(/❯ +thinker-2/);
  terminal.press("C-s");
  await terminal.shows("New sessions start with mock/thinker-2");
  terminal.press("BTab");
  await terminal.shows("thinker-2 · high");
  terminal.submit("/thinking");
  await terminal.shows(/❯ high/);
  terminal.press("Up", "Up", "Enter");
  await terminal.shows("thinker-2 · low");
  terminal.submit("/thinking loud");
  await terminal.shows('"loud"');
  await converse(terminal, "go", "Done.");
  expect(server.requests[0]!.body).toMatchObject({ model: "thinker-2", reasoning_effort: "low" });
  expect(JSON.parse(read("../.reprise/settings.json"))).toEqual({ defaultProvider: "mock", defaultModel: "thinker-2" });
  terminal.press("C-p");
  await terminal.shows(/mock-1\s*$/);
  terminal.submit("/model thinker");
  await terminal.shows(/thinker-2 · low\s*$/);
});

test("/scoped-models and /settings save what is chosen, and a theme applies at once", async () => {
  const { open, read } = await desk();
  const terminal = await open([], { env: { COLORTERM: "truecolor" } });
  terminal.submit("/scoped-models");
  await terminal.shows("❯ [ ] mock-1");
  terminal.press("C-a", "M-Down", "C-s");
  await terminal.shows("are saved");
  terminal.submit("/settings");
  await terminal.shows(/❯ Theme +system/);
  const colourOfName = () => /([\d;]+)mreprise/.exec(terminal.screen({ colours: true }))?.[1];
  const colours = [colourOfName()];
  for (const name of ["dark", "light"]) {
    terminal.press("Enter");
    await terminal.shows(new RegExp(`❯ Theme +${name}`));
    await terminal.until("new colours", () => !colours.includes(colourOfName()));
    colours.push(colourOfName());
  }
  expect(JSON.parse(read("../.reprise/settings.json"))).toEqual({
    enabledModels: ["mock/thinker-2", "mock/mock-1"],
    theme: "light",
  });
});

test("a project's own files load only once it is trusted, at the start or by /trust", async () => {
  const { launch, write, read, cwd } = await desk();
  write(".reprise/prompts/ship.md", "Ship it");
  const terminal = launch();
  await terminal.shows(/Trust this project\?[\s\S]*\.reprise\/prompts/);
  terminal.press("Enter");
  await terminal.shows(/not trusted[\s\S]*mock-1/, { not: "/ship" });
  terminal.submit("/trust");
  await terminal.shows("Trust this project?");
  terminal.press("Down", "Enter");
  await terminal.shows(/Templates +\/ship/);
  expect(JSON.parse(read("../.reprise/trust.json"))).toEqual({ [cwd]: true });
});

test("with no credentials, the first run shows the demo and then leads to a working model", async () => {
  const { launch, home, write, read, server } = await desk();
  rmSync(join(home, ".reprise"), { recursive: true });
  const { apiKey, ...keyless } = server.modelsJson().providers.mock!;
  write("../.reprise/models.json", { providers: { mock: { ...keyless, apiKey: "$UNSET" } } });
  const terminal = launch([], { env: { TMPDIR: home } });
  await terminal.shows("Watch a demo");
  terminal.press("Up", "Enter");
  await terminal.shows(/both tests pass[\s\S]*That was the demo/);
  terminal.press("Enter");
  await terminal.shows("❯ Sign in or add a key");
  terminal.press("Enter");
  await terminal.shows("Choose a provider");
  terminal.submit("mock");
  await terminal.shows(/─ mock ─[\s\S]*›/);
  terminal.paste(`${apiKey}\n`);
  await terminal.shows(`› ${"•".repeat(apiKey.length)}`);
  terminal.press("Enter");
  await terminal.shows("is set up");
  await converse(terminal, "hello", "Done.");
  expect(server.requests.at(-1)!.headers.authorization).toBe(`Bearer ${apiKey}`);
  expect(await terminal.written()).not.toContain(apiKey);
  terminal.submit("/logout mock");
  await terminal.shows("are removed");
  expect(read("../.reprise/auth.json")).not.toContain(apiKey);
});

test("trusting one project for once does not trust the next", async () => {
  const { launch, write, logs, home } = await desk();
  write(".reprise/prompts/ship.md", "Ship it");
  write("../other/.reprise/prompts/sink.md", "Sink it");
  await launch(["-p", "hi"], { cwd: join(home, "other") }).exited();
  const terminal = launch();
  await terminal.shows("Trust this project?");
  terminal.press("Enter");
  terminal.submit("/trust");
  await terminal.shows(/not trusted[\s\S]*Trust this project\?/);
  terminal.press("Down", "Down", "Enter");
  await terminal.shows("Reloaded");
  terminal.submit(`/import ${logs()[0]}`);
  await terminal.shows(/Trust this project\?[\s\S]*other\/\.reprise/);
});
