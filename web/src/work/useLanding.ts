import { type MutationState, useMutation, useMutationState } from "@tanstack/react-query";
import { api, queryClient, unwrap } from "../api/client";
import type { Run, Schemas } from "../api/types";
import { useKept } from "../lib/kept";
import { noTerms, type Term, type Terms, toRequest } from "../start/terms";
import { targetOf } from "./state";

interface Request {
  ref: string;
  body: Pick<Schemas["LandRequest"], "into" | "pr" | "fix" | "message">;
  terms: Terms;
}

/** What the user has chosen. Until then, the target and the kind of landing follow the runs. */
const noOptions: { target?: string; pr?: boolean; message: string; terms: Terms } = { message: "", terms: noTerms };

export const landingTerms: readonly Term[] = ["unchecked", "check", "check_timeout"];

/** Closing the tab would cancel the landing, so the browser asks first. */
async function post({ ref, body, terms }: Request) {
  const ask = (event: Event) => event.preventDefault();
  addEventListener("beforeunload", ask);
  try {
    return await unwrap(api.POST("/api/v1/runs/{ref}/land", { params: { path: { ref } }, body: { ...body, ...toRequest(terms, landingTerms) } }));
  } finally {
    removeEventListener("beforeunload", ask);
  }
}

export type LandingControl = ReturnType<typeof useLanding>;

/**
 * Lands some runs of the tree of `id`, one request at a time, with the options that the user has chosen.
 * A request can take minutes, and is found again by a page that is opened meanwhile.
 */
export function useLanding(id: string, runs: readonly Run[]) {
  const mutationKey = ["land", id];
  const [options, setOptions] = useKept(`landing\n${id}`, noOptions);
  const { mutate } = useMutation({
    mutationKey,
    mutationFn: post,
    // Later work must not land with this one's message, or without its check.
    onSuccess: ({ status }) => status === "landed" && setOptions(noOptions),
    onSettled: () => queryClient.invalidateQueries(),
  });
  const last = useMutationState<MutationState<Schemas["LandReport"], Error, Request>>({ filters: { mutationKey } }).at(-1);
  const { message, terms, pr = runs.some((run) => run.worktree?.landing?.pull_request) } = options;
  const choose = (changes: Partial<typeof options>) => setOptions({ ...options, ...changes });
  const error = last?.error ?? null;
  // Without one in common, each run goes to its own.
  const targets = [...new Set(runs.map(targetOf))];
  const pending = last?.status === "pending" ? last.variables : undefined;
  const target = pending?.body.into ?? options.target ?? (targets.length === 1 ? targets.join() : "");
  return {
    target,
    pr,
    message,
    choose,
    form: { values: terms, set: (changes: Partial<Terms>) => choose({ terms: { ...terms, ...changes } }), error },
    /** The request that is under way. */
    pending,
    error,
    warnings: last?.data?.warnings ?? [],
    land: (ref: string, fix: boolean) => {
      // The cache knows of a request at once, and a render only later.
      if (queryClient.isMutating({ mutationKey }) === 0) mutate({ ref, body: { into: target.trim(), pr, fix, message: message.trim() }, terms });
    },
  };
}
