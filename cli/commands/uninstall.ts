export { help, run } from "./remove.ts";

export const summary = "The same as remove";
