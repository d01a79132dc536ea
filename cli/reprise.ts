#!/usr/bin/env node
import { loadChunk } from "./code-cache.ts";

void (loadChunk("./main.cjs") as typeof import("./main.ts")).main(process.argv.slice(2));
