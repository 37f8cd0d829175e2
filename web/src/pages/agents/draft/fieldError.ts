import { ApiError } from "../../../api/client";

/** Text that the page cannot turn into a value for a key of covey.json. */
export class UnreadableField extends Error {
  constructor(
    readonly key: string,
    fix: string,
  ) {
    super(fix);
  }
}

/** An error's cause and fix, if this key of covey.json is to blame for it. */
export function fieldError(error: Error | null, key: string): string | undefined {
  if (error instanceof UnreadableField && error.key === key) return error.message;
  if (!(error instanceof ApiError) || error.field !== key) return undefined;
  const cause = error.message.replace(`${key} must`, "This must");
  return `${cause.replace(/\.?$/, ".")} ${error.fix}`.trim();
}
