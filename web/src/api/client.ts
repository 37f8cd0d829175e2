import { QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import type { paths } from "./schema.gen";

export const api = createClient<paths>({ querySerializer: { array: { style: "form", explode: false } } });

/** An error that the daemon wrote for a person. */
export class ApiError extends Error {
  readonly fix: string;
  /** The field of the request that is at fault, if the daemon names one. */
  readonly field: string;

  constructor(
    readonly status: number,
    body: unknown,
  ) {
    const { message, fix, field } = Object(body) as Partial<Record<string, string>>;
    super(message ?? `the daemon answered with status ${status}`);
    this.fix = fix ?? "";
    this.field = field ?? "";
  }

  /** Whether the daemon is away or the browser signed out. The shell reports both, so pages need not. */
  get isDisconnected() {
    return this.status === 0 || this.status === 401;
  }
}

/** An error's cause as a sentence. It keeps its case, since it may begin with a path or a name. */
export const causeOf = (error: Error) => error.message.replace(/\.?$/, ".");

/** An error's cause, and its fix if it has one. */
export const explain = (error: Error) => (error instanceof ApiError ? `${causeOf(error)} ${error.fix}`.trim() : causeOf(error));

/** Returns the body of a call of `api`, or throws an ApiError, whose status is 0 if nothing answered. */
export async function unwrap<T>(call: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await call.catch(() => {
    throw new ApiError(0, { message: "the daemon does not answer", fix: 'Run "covey web" in a terminal.' });
  });
  if (!response.ok) throw new ApiError(response.status, error);
  return data as T;
}

// Events say when data is stale, and a new connection refetches what failed: see live.ts.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Infinity, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});
