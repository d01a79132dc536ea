// Prints the first message of each session in a folder, through an SDK.
const [agentName, sdkPath, sessionDir] = process.argv.slice(2);
const sdk = await import(sdkPath);

const sessions = await (agentName === "pi"
  ? sdk.SessionManager.list(process.cwd(), sessionDir)
  : sdk.listSessions({ root: sessionDir, isFlat: true }, process.cwd()));
console.log(sessions.map(({ firstMessage }) => firstMessage).join("\n"));
