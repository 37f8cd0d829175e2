import { ApiError } from "../../../api/client";

/** An error's cause and fix, if the daemon blames this key of covey.json for it. */
export function faultAt(error: Error | null, key: string): string | undefined {
  if (!(error instanceof ApiError) || error.field !== key) return undefined;
  return `${error.message.replace(/\.?$/, ".")} ${error.fix}`.trim();
}
