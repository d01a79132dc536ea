import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { textOf } from "../../events/content.ts";
import { dispatcherFor } from "../../providers/http/dispatchers.ts";
import { readText, send } from "../../providers/http/transport.ts";
import { data, event } from "../support/model-server/frames.ts";
import { ask, KEY, modelOf, requestFor, serve } from "./harness.ts";

/** A proxy that forwards nothing: it answers every request itself, and refuses every tunnel. */
async function startProxy() {
  const seen: string[] = [];
  const proxy = createServer((request, response) => {
    seen.push(`${request.url} ${request.headers["proxy-authorization"]}`);
    response.end("proxied");
  });
  proxy.on("connect", (request, socket) => {
    seen.push(`CONNECT ${request.url}`);
    socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close().closeAllConnections());
  return { seen, host: `127.0.0.1:${(proxy.address() as AddressInfo).port}` };
}

test("a proxy from the environment is used, with its password", async () => {
  const [proxy, server] = [await startProxy(), await serve([])];
  const response = await send({ url: `${server.url}/a`, env: { HTTP_PROXY: `me:pw@${proxy.host}` } });
  expect(await readText(response, 100)).toBe("proxied");
  expect(proxy.seen).toEqual([`${server.url}/a Basic ${btoa("me:pw")}`]);
});

test("a proxy that refuses the tunnel is named as the cause, and is not retried", async () => {
  const [proxy, server] = [await startProxy(), await serve([])];
  const model = modelOf("openai-completions", { baseUrl: server.url.replace("http", "https") });
  const { failure } = await ask(requestFor(model), { access: { env: { https_proxy: `http://${proxy.host}` } } });
  expect(proxy.seen).toEqual([`CONNECT ${new URL(server.url).host}`]);
  expect(failure).toMatchObject({ kind: "fatal", message: expect.stringMatching(/407.*proxy settings/) });
});

test.each([
  ["https://example.com", "directly"],
  ["https://api.example.com", "directly"],
  ["https://notexample.com", "by the proxy"],
])("with NO_PROXY=example.com, %s is reached %s", async (origin, expected) => {
  const env = { HTTPS_PROXY: "http://127.0.0.1:9", NO_PROXY: "other.test, example.com" };
  const dispatcher: any = await dispatcherFor(new URL(origin), env);
  // Only the decision is observed: each route is stopped before it could connect.
  const routes: string[] = [];
  const agents = Object.getOwnPropertySymbols(dispatcher).filter((key) => dispatcher[key]?.dispatch);
  expect(agents).toHaveLength(3);
  for (const key of agents)
    dispatcher[key].dispatch = () => routes.push(/no proxy/.test(key.description!) ? "directly" : "by the proxy");
  dispatcher.dispatch({ origin, path: "/", method: "GET" }, {});
  expect(routes).toEqual([expected]);
});

test("a server on this machine is never reached through a proxy on another", async () => {
  const url = new URL("http://localhost:11434");
  expect(await dispatcherFor(url, { HTTP_PROXY: "http://proxy.invalid:8080" })).toBe(await dispatcherFor(url, {}));
});

test("a redirect is reported, and the key does not follow it", async () => {
  const elsewhere = await serve([{ text: "unreached" }]);
  const server = await serve([{ status: 307, headers: { location: `${elsewhere.url}/v1/chat/completions` } }]);
  const { failure } = await ask(requestFor(server.model()));
  expect(failure).toMatchObject({ kind: "fatal", status: 307, message: expect.stringMatching(/baseUrl/) });
  expect(elsewhere.connections).toBe(0);
});

test("a server that is down, a bad address and a bad key each give their cause", async () => {
  const server = await serve([]);
  const failureWith = async (access: object) =>
    (await ask(requestFor(server.model()), { access: { env: {}, ...access } })).failure;
  expect(await failureWith({ baseUrl: "localhost:80/v1" })).toMatchObject({
    kind: "fatal",
    message: expect.stringMatching(/not an http/),
  });
  expect((await failureWith({ apiKey: "first\nsecond" }))?.kind).toBe("auth");
  expect((await failureWith({ env: { HTTP_PROXY: "http://u:hunter2@" } }))?.message).toMatch(
    /^(?!.*hunter2).*HTTP_PROXY/,
  );
  expect((await failureWith({ baseUrl: server.url.replace("http", "https") }))?.message).toMatch(/not speak HTTPS/);
  const down = await serve([]);
  await down.close();
  expect((await failureWith({ baseUrl: down.url }))?.message).toMatch(/ECONNREFUSED.*server is running/);
});

test("sessions stream side by side", async () => {
  const server = await serve(({ index }) => ({ text: `reply ${index}`, hangAfter: 1, until: server.request(3) }));
  const replies = await Promise.all([0, 1, 2, 3].map(() => ask(requestFor(server.model()))));
  expect(new Set(replies.map(({ message }) => textOf(message.content))).size).toBe(4);
});

test("a reply ends at its last event, even if the server keeps the body open", async () => {
  const server = await serve([{ text: "Hi", hangAfter: 5 }]);
  expect((await ask(requestFor(server.model()))).message.stopReason).toBe("stop");
  await server.requests[0]?.closed;
});

test("a reply ends at an error, even if the server keeps the body open", async () => {
  const server = await serve([{ raw: data({ error: { message: "Overloaded" } }), hangAfter: 1 }]);
  expect((await ask(requestFor(server.model()))).failure).toEqual({ kind: "retry", message: "Overloaded." });
});

test("pings and comments are not activity", async () => {
  const server = await serve([{ raw: `: waiting\n\n${event("ping")}${data({ type: "ping" })}` }, { text: "Hi" }]);
  const onActivity = vi.fn();
  await ask(requestFor(server.model("anthropic-messages")), { onActivity });
  expect(onActivity).not.toHaveBeenCalled();
  await ask(requestFor(server.model("anthropic-messages")), { onActivity });
  expect(onActivity).toHaveBeenCalled();
});

test("hooks replace the body, change headers, and see the response and its events", async () => {
  const server = await serve([{ text: "Hi", headers: { "x-request-id": "r1" } }]);
  const body = Buffer.from(JSON.stringify({ messages: [{ role: "user", content: "replaced" }] }));
  const [onResponse, onWireEvent] = [vi.fn(), vi.fn()];
  await ask(requestFor(server.model()), {
    access: { apiKey: `${KEY}\n`, baseUrl: `${server.url}/v2/?team=a`, headers: { "X-Gone": "1" }, env: {} },
    body,
    onHeaders: async (headers) => void Object.assign(headers, { "X-Trace": "t1", "x-gone": null }),
    onResponse,
    onWireEvent,
  });
  const { raw, url, headers } = await server.request(0);
  expect([raw.equals(body), url, headers["x-gone"]]).toEqual([true, "/v2/chat/completions?team=a", undefined]);
  expect(headers).toMatchObject({ authorization: `Bearer ${KEY}`, "x-trace": "t1" });
  expect(onResponse.mock.lastCall?.[0]).toMatchObject({ status: 200, headers: { "x-request-id": "r1" } });
  expect(onWireEvent).toHaveBeenCalledTimes(4);
});

test("a hook that throws fails the attempt for good", async () => {
  const server = await serve([{ text: "Hi", hangAfter: 1 }]);
  const { failure } = await ask(requestFor(server.model()), { onResponse: () => Promise.reject(new Error("No.")) });
  expect(failure).toEqual({ kind: "fatal", message: "mock: No." });
  await server.requests[0]?.closed;
});
