#!/usr/bin/env node
import { loadChunk } from "./code-cache.ts";

// Node 20 optimises undici's parser so eagerly that the exit waits 70 ms for it. This is the budget of later versions.
if (process.version.startsWith("v20."))
  process.getBuiltinModule("node:v8").setFlagsFromString("--wasm-tiering-budget=13000000");

void (loadChunk("./main.cjs") as typeof import("./main.ts")).main(process.argv.slice(2));
