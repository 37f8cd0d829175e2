import { existsSync, readFileSync } from "node:fs";
import type { Toolbox } from "./toolbox";

/** Returns what set-up has stored beside the plugin, unless that covey is gone. */
export function readInstalledToolbox(): Toolbox | undefined {
  const { covey, tools } = JSON.parse(readFileSync(new URL("config.json", import.meta.url), "utf8")) as Toolbox;
  // An OpenCode that a worker starts has only that worker's tools.
  const { COVEY_RUN: run = "", COVEY_TOOLS: given = "" } = process.env;
  return existsSync(covey) ? { covey, tools: tools.filter(({ name }) => run === "" || given.split(",").includes(name)) } : undefined;
}
