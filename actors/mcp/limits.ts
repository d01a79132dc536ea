export const MAX_REPLY_BYTES = 32 * 1024 * 1024;
export const REPLY_TOO_LARGE = "it sent a reply of more than 32 MB";

/** How long after a server's start the things that could do without it still wait for it. */
export const PATIENCE_MS = 5000;
