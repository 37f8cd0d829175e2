import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { operations } from "../api/schema.gen";

type PageQuery = NonNullable<operations["getTracePage"]["parameters"]["query"]>;

export const stepFilters = ["all", "messages", "tools", "model", "errors"] as const;

/** The steps of a run that pass a filter and hold a text. */
export interface Selection {
  runId: string;
  show: (typeof stepFilters)[number];
  text: string;
}

const pageSize = 200;

const fetchPage = ({ runId: ref, ...filters }: Selection, page: PageQuery, signal: AbortSignal) =>
  unwrap(api.GET("/api/v1/runs/{ref}/trace", { params: { path: { ref }, query: { ...filters, ...page } }, signal }));

const pageKey = (selection: Selection, offset: number) => ["steps", selection.runId, selection, offset];

/** Counts a selection, and finds the step to start at. The first answer brings that step's page; later ones only keep the counts true. */
export const useOutline = (selection: Selection, start: Pick<PageQuery, "around" | "end">, enabled: boolean) =>
  useQuery({
    enabled,
    queryKey: ["steps", selection.runId, selection, start],
    async queryFn({ client, queryKey, signal }) {
      const isFirst = client.getQueryData(queryKey) === undefined;
      const { steps, offset, ...counts } = await fetchPage(selection, { ...start, limit: isFirst ? pageSize : 1 }, signal);
      if (isFirst) client.setQueryData(pageKey(selection, offset), steps);
      return { ...counts, selection };
    },
    placeholderData: keepPreviousData,
  });

/** The step at a position. It shares one query with the rest of its page, so only the pages in view are fetched and kept fresh. */
export function useStep(selection: Selection, position: number, enabled: boolean) {
  const offset = position - (position % pageSize);
  const { data, error, refetch } = useQuery({
    queryKey: pageKey(selection, offset),
    queryFn: async ({ signal }) => (await fetchPage(selection, { offset, limit: pageSize }, signal)).steps,
    enabled,
  });
  return { step: data?.[position - offset], error, refetch };
}
