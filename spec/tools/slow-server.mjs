// A language server that starts only once the file `go` exists, and takes each line with BAD for an error.
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";

const rpc = createProtocolConnection(process.stdin, process.stdout);
const publish = (uri, text) => {
  const diagnostics = text.split("\n").flatMap((message, line) => {
    const start = { line, character: 0 };
    return message.includes("BAD") ? [{ range: { start, end: start }, message }] : [];
  });
  void rpc.sendNotification("textDocument/publishDiagnostics", { uri, diagnostics });
};
writeFileSync("pid", String(process.pid));
rpc.onRequest("initialize", async () => {
  while (!existsSync("go")) await sleep(20);
  return { capabilities: { textDocumentSync: 1 } };
});
rpc.onNotification("textDocument/didOpen", ({ textDocument }) => publish(textDocument.uri, textDocument.text));
rpc.onNotification("textDocument/didChange", ({ textDocument, contentChanges }) =>
  publish(textDocument.uri, contentChanges[0].text),
);
rpc.listen();
