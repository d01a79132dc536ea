/** Names these charts in `session.opened`. A test works it out from their source, and `vitest -u` writes it here. */
export const FINGERPRINT: string = "ebd12dc8e054";
