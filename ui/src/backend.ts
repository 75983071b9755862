// The only file that knows about Tauri.

import { invoke } from "@tauri-apps/api/core";
import { listen } from "@tauri-apps/api/event";
import type { Commands, Events } from "./generated/engine.ts";

type Arguments<Name extends keyof Commands> = Commands[Name]["takes"] extends null
  ? []
  : [Commands[Name]["takes"]];

/** Rejects with an `UmpireError`. */
export function call<Name extends keyof Commands>(
  name: Name,
  ...given: Arguments<Name>
): Promise<Commands[Name]["gives"]> {
  return invoke(name, given[0] ?? {});
}

export async function onEvent<Name extends keyof Events>(
  name: Name,
  handle: (payload: Events[Name]) => void,
): Promise<void> {
  await listen<Events[Name]>(name, (event) => handle(event.payload));
}
