import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentOptions } from "../../actors/sdk/index.ts";
import type { App } from "./app.ts";
import { runCommand } from "./command.ts";
import { type Choice, choose } from "./widgets/dialogs.ts";

const DEMO_DELAY_MS = 40;

/** The demo has an agent of its own, in a temporary folder. The user's comes back after it. */
async function showDemo(app: App, options: AgentOptions): Promise<void> {
  const { prepareDemo, DEMO_PROMPT } = await import("../demo.ts");
  const { stage } = app;
  let next: string | undefined;
  await app.start(prepareDemo(DEMO_DELAY_MS, app.agent.cwd));
  try {
    stage.notify("The model's replies are scripted. The loop, the tools and the log are real, in a temporary folder.");
    await app.session.prompt(DEMO_PROMPT);
    do {
      if (next) await runCommand(app, "inspect");
      next = await choose(stage.layers, { title: "That was the demo" }, [
        { value: "login", label: "Set up a model" },
        { value: "inspect", label: "Open it in the debugger" },
        { value: "quit", label: "Quit" },
      ]);
    } while (next === "inspect");
  } finally {
    await app.start(options);
  }
  if (next === "quit") app.quit();
}

/** Leads someone who has no credentials to a model that works, or to the demo. */
export async function firstRun(app: App, options: AgentOptions): Promise<void> {
  const choices: Choice<string>[] = [
    { value: "login", label: "Sign in or add a key", description: "Anthropic, OpenAI, Google and more" },
    { value: "local", label: "Use a local server", description: "Ollama, llama.cpp or LM Studio" },
    { value: "gateway", label: "Use a gateway", description: "your company's or your own, by its address" },
    { value: "demo", label: "Watch a demo", description: "a scripted model fixes a test; needs no key" },
  ];
  const hasPi = existsSync(join(homedir(), ".pi", "agent"));
  const message = `reprise needs a model to talk to.${hasPi ? " To bring your keys, settings and sessions over from Pi, quit and run: reprise import" : ""}`;
  while (!app.session.model) {
    const choice = await choose(app.stage.layers, { title: "Welcome", message }, choices);
    if (!choice) return app.stage.notify("There is no model yet. /login sets one up.", "warning");
    if (choice === "demo") await showDemo(app, options);
    else if (choice === "login") await runCommand(app, "login");
    else if (choice === "gateway") await runCommand(app, "login", "://");
    else await app.stage.attempt(async () => (await import("./pickers/login.ts")).logIn(app, "", { onlyLocal: true }));
  }
}
