import type { Ask } from "../api/types";

/** The tool to name beside an ask's kind. Only for a permission does it add to that. */
export const toolOf = (ask: Pick<Ask, "kind" | "tool">) => (ask.kind === "permission" ? ask.tool : undefined);
