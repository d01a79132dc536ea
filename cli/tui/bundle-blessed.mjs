// reprise opens blessed without terminfo and reads keys itself. Leaving those parts out saves loading them.
const UNUSED = /blessed[\\/]lib[\\/](tput|colors|keys|gpmclient)\.js$/;

export const slimBlessed = {
  name: "slim-blessed",
  load: { filter: { id: UNUSED }, handler: () => "exports.emitKeypressEvents = () => {};" },
  // Its octal escapes are not allowed in the strict code of a bundle.
  transform: {
    filter: { id: /blessed[\\/]lib[\\/]program\.js$/ },
    handler: (code) => code.replaceAll("'\\200'", "'\\x80'"),
  },
};
