import { assign, fromPromise, setup } from "xstate";
import type { Connector, Trouble } from "./connector.ts";
import { PATIENCE_MS } from "./limits.ts";
import type { Listing } from "./link.ts";

const RETRY_DELAYS_MS = [250, 750];

interface Attempt {
  retries: number;
  /** Why the server refused `initialize`, once the stateless revision is being tried in its place. */
  refusal?: Trouble;
  trouble?: Trouble;
  isAwaited: boolean;
  isOverdue: boolean;
  /** The stored token when the attempt began. */
  token?: string;
}

interface Context extends Attempt {
  connector: Connector;
  /** What the server offered when it was last asked. It is kept while the server is away. */
  listing?: Listing;
  /** How many changes to its tools the server has announced, and how many of them `listing` has taken in. */
  announced: number;
  listed: number;
}

export type ServerEvent =
  | { type: "start" | "stop" | "needed" | "awaited" | "prompted" | "tools.changed" }
  | { type: "closed" | "refused"; trouble: Trouble };

type Work<Output> = ReturnType<typeof fromPromise<Output, Context>>;
type Listed = Pick<Context, "listing" | "listed">;

const FRESH: Attempt = { retries: 0, refusal: undefined, trouble: undefined, isAwaited: false, isOverdue: false };

const launch: Work<void> = fromPromise(({ input, signal }) => input.connector.launch(signal));
const open: Work<Listed> = fromPromise(async ({ input: { connector, refusal, announced }, signal }) => ({
  listing: await connector.open(refusal !== undefined, signal),
  listed: announced,
}));
const list: Work<Listed> = fromPromise(async ({ input: { connector, listing, announced } }) => ({
  listing: await connector.relist(listing),
  listed: announced,
}));

const failure = { target: "weighing", actions: "noteTrouble" } as const;

/** The life of one MCP server. It is no part of the log: a replay needs no server. */
export const serverChart = setup({
  types: { context: {} as Context, events: {} as ServerEvent, input: {} as Connector },
  actors: { launch, open, list },
  delays: {
    patience: PATIENCE_MS,
    // The SDK takes a while to load. Where nobody waits for a server, the first model request goes out before that.
    leisure: 250,
    backoff: ({ context }) => RETRY_DELAYS_MS[context.retries] ?? 0,
    // A server that keeps announcing changes is listed no oftener than this.
    pause: 100,
    rest: 30_000,
  },
  guards: {
    isAwaited: ({ context }) => context.isAwaited,
    mayPass: ({ context: { trouble, retries } }) => trouble?.kind === "transient" && retries < RETRY_DELAYS_MS.length,
    // It starts with `initialize`, since some older servers never answer again after a request that they do not know.
    refusedHandshake: ({ context }) => context.trouble?.kind === "handshake" && !context.refusal,
    wantsSignIn: ({ context }) => context.trouble?.kind === "sign-in",
    hasNewToken: ({ context }) => context.connector.storedToken() !== context.token,
    isStale: ({ context }) => context.listed < context.announced,
  },
  actions: {
    beginAttempt: assign(({ context }) => ({ ...FRESH, token: context.connector.storedToken() })),
    hurry: assign({ isAwaited: true }),
    losePatience: assign({ isOverdue: true }),
    countRetry: assign({ retries: ({ context }) => context.retries + 1 }),
    goStateless: assign({ retries: 0, refusal: ({ context }) => context.trouble }),
    noteTrouble: assign({
      trouble: ({ event }) => ("trouble" in event ? event.trouble : (event as unknown as { error: Trouble }).error),
    }),
    blameHandshake: assign({ trouble: ({ context }) => context.refusal ?? context.trouble }),
    noteChange: assign({ announced: ({ context }) => context.announced + 1 }),
    keepListing: assign(({ event }) => ({ ...(event as unknown as { output: Listed }).output, trouble: undefined })),
    forget: assign({ listing: undefined, trouble: undefined }),
    hangUp: ({ context }) => context.connector.hangUp(),
    hangUpOnceDrained: ({ context }) => context.connector.hangUp(true),
  },
}).createMachine({
  id: "mcp",
  context: ({ input }) => ({ ...FRESH, connector: input, announced: 0, listed: 0 }),
  initial: "disabled",
  on: { start: ".connecting", stop: ".disabled", "tools.changed": { actions: "noteChange" } },
  states: {
    disabled: { entry: ["hangUp", "forget"] },
    connecting: {
      entry: "beginAttempt",
      after: { patience: { actions: "losePatience" } },
      on: { awaited: { actions: "hurry" } },
      initial: "launching",
      states: {
        launching: {
          entry: "hangUp",
          invoke: { id: "launch", src: "launch", input: ({ context }) => context, onDone: "idling", onError: failure },
        },
        idling: {
          always: { guard: "isAwaited", target: "opening" },
          after: { leisure: "opening" },
          on: { closed: "opening" },
        },
        opening: {
          invoke: {
            id: "open",
            src: "open",
            input: ({ context }) => context,
            onDone: { target: "#mcp.connected", actions: "keepListing" },
            onError: failure,
          },
        },
        weighing: {
          entry: "hangUp",
          always: [
            { guard: "mayPass", target: "backingOff" },
            { guard: "refusedHandshake", target: "launching", actions: "goStateless" },
            { guard: "wantsSignIn", target: "#mcp.needsSignIn" },
            { target: "#mcp.failed", actions: "blameHandshake" },
          ],
        },
        backingOff: { after: { backoff: { target: "launching", actions: "countRetry" } } },
      },
    },
    connected: {
      on: {
        closed: { target: "disconnected", actions: "noteTrouble" },
        refused: { target: "disconnected", actions: ["noteTrouble", "hangUpOnceDrained"] },
      },
      initial: "current",
      states: {
        current: { always: { guard: "isStale", target: "listing" } },
        listing: {
          invoke: {
            id: "list",
            src: "list",
            input: ({ context }) => context,
            onDone: { target: "pausing", actions: "keepListing" },
          },
        },
        pausing: { after: { pause: "current" } },
      },
    },
    disconnected: { always: { guard: "wantsSignIn", target: "needsSignIn" }, on: { needed: "connecting" } },
    // Another process may sign in.
    needsSignIn: { on: { needed: "connecting", prompted: { guard: "hasNewToken", target: "connecting" } } },
    failed: {
      on: { needed: "connecting" },
      initial: "resting",
      states: { resting: { after: { rest: "rested" } }, rested: { on: { prompted: "#mcp.connecting" } } },
    },
  },
});
