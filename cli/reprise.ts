#!/usr/bin/env node
import module from "node:module";
import { homedir } from "node:os";

// Nothing else is imported before this line, so that V8's cache covers the whole bundle. Node 20 has no such cache.
const { enableCompileCache } = module as { enableCompileCache?: (folder: string) => unknown };
enableCompileCache?.(`${process.env.XDG_CACHE_HOME || `${homedir()}/.cache`}/reprise/code`);

// Node 20 optimises undici's parser so eagerly that the exit waits 70 ms for it. This is the budget of later versions.
if (!enableCompileCache) process.getBuiltinModule("node:v8").setFlagsFromString("--wasm-tiering-budget=13000000");

void import("./main.ts").then(({ main }) => main(process.argv.slice(2)));
