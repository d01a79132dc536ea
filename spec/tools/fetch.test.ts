import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { textOf } from "../../events/content.ts";
import { createFetchTool, type FetchToolOptions } from "../../tools/fetch/tool.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { call, calling } from "../support/helpers.ts";
import { inOrder, makeProject } from "../support/project.ts";

async function site(listener: RequestListener) {
  const paths: string[] = [];
  const server = createServer((request, response) => {
    paths.push(request.url!);
    listener(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { paths, host, url: `http://${host}` };
}

const serving = (type: string, body: string | Buffer, status = 200, more = {}) =>
  site((_, response) => response.writeHead(status, { "content-type": type, ...more }).end(body));

function fetcher(options?: FetchToolOptions) {
  const tool = createFetchTool(options);
  const context = { signal: new AbortController().signal } as ToolContext;
  return (url: string, rest = {}) =>
    tool.execute({ url, ...rest }, context).then(({ content }) => textOf(content), String);
}

test("a page comes as Markdown, in its own encoding, with whole links and without its scripts", async () => {
  const html = `<meta charset="windows-1252"><nav>Menu</nav><script>evil()</script><h1><a href="#top">Caf\xe9</a></h1>
<p><a href="../b">next</a><img src="a(1).png"> <img alt="map" src="data:image/png;base64,AAAA"><pre><code class="language-js">a &lt; f[](b)</code></pre>
<dl><dt><code>term</code><dd>sense</dl>`;
  const { url } = await serving("text/html", Buffer.from(html, "latin1"));
  expect(await fetcher()(`${url}/docs/a/`)).toBe(
    `# Café\n\n[next](${url}/docs/b) ![map]()\n\n\`\`\`js\na < f[](b)\n\`\`\`\n\n\`term\`\n\nsense\n`,
  );
});

test("paging gives all of a long text, even of one line, from one download", async () => {
  const json = JSON.stringify(Array.from({ length: 12_000 }, (_, n) => `😀${n}`));
  const { url, paths } = await serving("application/json", json);
  const get = fetcher();
  const parts: string[] = [];
  for (let offset = 1; offset; ) {
    const [text, note = ""] = (await get(url, { offset })).split("\n\n");
    parts.push(text!.replaceAll("\n", ""));
    offset = Number(/offset=(\d+)/.exec(note)?.[1]);
  }
  expect([parts.length > 1, parts.join("") === json, paths.length]).toEqual([true, true, 1]);
});

test.each([
  [/404\. No such page/, () => serving("text/html", "<p>No such page", 404)],
  [/not text \(image\/png\)/, () => serving("image/png", Buffer.alloc(9))],
  [/larger than 10 MB/, () => serving("text/plain", gzipSync("a".repeat(11e6)), 200, { "content-encoding": "gzip" })],
  [/more than 10 times/, () => serving("text/plain", "", 302, { location: "/again" })],
  [/not an http or https URL/, () => serving("text/plain", "", 302, { location: "data:,x" })],
])("a fetch fails with %s", async (words, start) => {
  expect(await fetcher()((await start()).url)).toMatch(words);
});

test("a body that never ends is given up", async () => {
  const { url } = await site((_, response) => response.write("a"));
  expect(await fetcher({ timeoutMs: 200 })(url)).toMatch(/took more than/);
});

test("a public page cannot redirect to a private address", async () => {
  const inner = await serving("text/plain", "inner");
  const outer = await serving("text/plain", "", 302, { location: inner.url });
  const get = fetcher({ operations: { fetch: (_, init) => fetch(outer.url, init) } });
  expect([await get("http://docs.example"), inner.paths]).toEqual([expect.stringMatching(/a private address/), []]);
});

test("the tool is off by default, and rules hold across redirects", async () => {
  const [open, closed] = [await serving("text/plain", "welcome"), await serving("text/plain", "secret")];
  const hub = await site(({ url }, response) =>
    response.writeHead(301, { location: { "/open": open.url, "/closed": closed.url }[url!] }).end(),
  );
  const fetches = calling(call("fetch", { url: `${hub.url}/open` }), call("fetch", { url: `${hub.url}/closed` }));
  const project = await makeProject(inOrder({ text: "Hi." }, fetches), {
    settings: { permissions: { deny: [`fetch(${closed.host})`] } },
  });
  await project.run(["-p", "Hi"]);
  expect(project.server.requests[0]!.raw.toString()).not.toContain("fetch");
  const { stderr } = await project.run(["--tools", "+fetch", "-p", "Go"]);
  expect(project.results()).toEqual([
    expect.stringMatching(/Redirected.*welcome/s),
    expect.stringContaining(`fetch(${closed.host})`),
  ]);
  expect([closed.paths, stderr]).toEqual([[], expect.stringMatching(/Refused: fetch/)]);
});

test("the toolOutput settings cap a page", async () => {
  const { url } = await serving("text/plain", "x\n".repeat(150));
  const project = await makeProject(inOrder(calling(call("fetch", { url }))), {
    settings: { toolOutput: { lines: 100 } },
  });
  await project.run(["--tools", "+fetch", "-p", "Go"]);
  expect(project.results()).toEqual([expect.stringMatching(/^(x\n){100}\n\[.*offset/)]);
});
