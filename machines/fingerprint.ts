/** Names these charts in `session.opened`. A test works it out from their source, and `vitest -u` writes it here. */
export const FINGERPRINT: string = "acfe215aee8d";
