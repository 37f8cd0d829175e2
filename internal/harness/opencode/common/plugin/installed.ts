import { existsSync, readFileSync } from "node:fs";
import type { Toolbox } from "./toolbox";

export interface Installation extends Toolbox {
  /** The names of the variables that locate the user's folders. */
  place: string[];
}

/** Returns what set-up has stored beside the plugin, unless that covey is gone. */
export function readInstallation(): Installation | undefined {
  const { covey, tools, place } = JSON.parse(readFileSync(new URL("config.json", import.meta.url), "utf8")) as Installation;
  // An OpenCode that a worker starts has only that worker's tools.
  const { COVEY_RUN: run = "", COVEY_TOOLS: given = "" } = process.env;
  return existsSync(covey) ? { covey, tools: tools.filter(({ name }) => run === "" || given.split(",").includes(name)), place } : undefined;
}
