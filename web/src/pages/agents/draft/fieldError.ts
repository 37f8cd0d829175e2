import { ApiError } from "../../../api/client";

/** An error's cause and fix, if the daemon blames this key of covey.json for it. */
export function fieldError(error: Error | null, key: string): string | undefined {
  if (!(error instanceof ApiError) || error.field !== key) return undefined;
  const cause = error.message.replace(`${key} must`, "This must").replace(/^./, (first) => first.toUpperCase());
  return `${cause.replace(/\.?$/, ".")} ${error.fix}`.trim();
}
