// reprise opens blessed without terminfo and reads keys itself. Leaving those parts out saves loading them.
const UNUSED = /blessed[\\/]lib[\\/](tput|colors|keys|gpmclient)\.js$/;

export const slimBlessed = {
  name: "slim-blessed",
  load: { filter: { id: UNUSED }, handler: () => "exports.emitKeypressEvents = () => {};" },
};
