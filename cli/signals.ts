const EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

/** Long enough for tools and servers to stop. A reader that has stopped reading would be waited for without end. */
const PATIENCE_MS = 8000;

export function exitAtTheLatest(exitCode: number): void {
  setTimeout(() => process.exit(exitCode), PATIENCE_MS).unref();
}

/** The first signal asks for an orderly end, with the exit code that it stands for. A second one ends at once. */
export function onStopSignal(stop: (exitCode: number) => void): void {
  let isStopping = false;
  for (const [signal, exitCode] of Object.entries(EXIT_CODES)) {
    process.on(signal, () => {
      if (isStopping) process.exit(exitCode);
      isStopping = true;
      exitAtTheLatest(exitCode);
      stop(exitCode);
    });
  }
}
