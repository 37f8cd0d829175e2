import type { Schemas } from "../../../api/types";

/** The options of a new run, as they are typed. What is empty comes from the agent or the settings. */
export const noOptions = { worktree: false, unchecked: false, waitsForQuota: false, check: "", checkRetries: "", bestOf: "", harnesses: "", models: "" };

export type Options = typeof noOptions;

export const isBestOf = ({ bestOf }: Options) => Number(bestOf) > 1;

// An empty item stays: in a list of models it stands for its harness's default.
const commaList = (typed: string) =>
  typed
    .split(",")
    .map((item) => item.trim())
    .join(",");

/** The fields of a request that the options set. */
export function toRequest(options: Options): Partial<Schemas["StartRequest"]> {
  const { worktree, unchecked, check, checkRetries, bestOf, harnesses, models } = options;
  return {
    ...(worktree && { worktree }),
    ...(options.waitsForQuota && { on_quota: "wait" as const }),
    ...(unchecked ? { check: "" } : { ...(check.trim() && { check }), ...(checkRetries && { check_retries: Number(checkRetries) }) }),
    ...(isBestOf(options) && { best_of: Number(bestOf), harness: commaList(harnesses), model: commaList(models) }),
  };
}

/** Names the options that are set, for while they are out of view. */
export const summarize = (options: Options) =>
  [
    isBestOf(options) ? `best of ${options.bestOf}` : options.worktree && "worktree",
    options.unchecked ? "no check" : options.check.trim() && "check",
    options.waitsForQuota && "waits for quota",
  ]
    .filter(Boolean)
    .join(", ");
