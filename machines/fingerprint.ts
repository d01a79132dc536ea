/** Names these charts in `session.opened`. A test works it out from their source, and `vitest -u` writes it here. */
export const FINGERPRINT: string = "41221f1902a4";
