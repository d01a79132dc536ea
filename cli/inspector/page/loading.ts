// What the page fetches only when it is looked at.
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../events/common/errors.ts";
import type { Shown } from "../boot.ts";
import { ask, unpack } from "./source.ts";

const WITHHELD: Shown = { why: "A saved page does not hold this file." };

/** Undefined until `load` has answered for these very inputs. */
export function useLoaded<Value>(
  load: () => Promise<Value>,
  inputs: readonly unknown[],
): { value?: Value; problem?: string } {
  const wanted = JSON.stringify(inputs);
  const [loaded, setLoaded] = useState<{ wanted: string; value?: Value; problem?: string }>();
  useEffect(() => {
    let isCurrent = true;
    void load()
      .then(
        (value) => ({ value }),
        (error) => ({ problem: messageOf(error) }),
      )
      .then((answer) => isCurrent && setLoaded({ wanted, ...answer }));
    return (): void => {
      isCurrent = false;
    };
  }, [wanted]);
  return loaded?.wanted === wanted ? loaded : {};
}

let saved: Promise<Record<string, Shown> | undefined> | undefined;

/** A null key stands for no file. */
export async function versionOf(key: string | null): Promise<Shown> {
  if (key === null) return { text: "" };
  saved ??= unpack("versions").then((packed) => packed?.json());
  const versions = await saved;
  return versions ? (versions[key] ?? WITHHELD) : (await ask("version", { key })).json();
}
