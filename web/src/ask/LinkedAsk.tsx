import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { api, ApiError, unwrap } from "../api/client";
import { runPath } from "../lib/runs";
import { Card, ErrorNote } from "../ui";

const outcomes: Partial<Record<string, string>> = {
  answered: "This ask has already been answered",
  withdrawn: "This ask no longer waits for an answer",
};

/** What has become of an ask that a link names, and that is not among the open ones. */
export function LinkedAsk({ id }: { id: string }) {
  const { data: ask, error } = useQuery({
    queryKey: ["ask", id],
    queryFn: () => unwrap(api.GET("/api/v1/asks/{ref}", { params: { path: { ref: id } } })),
  });
  if (error instanceof ApiError && error.status === 404) {
    return (
      <Card role="status" className="px-4 py-3 text-soft">
        The ask in this link is not on record.
      </Card>
    );
  }
  const outcome = ask && outcomes[ask.state];
  if (!outcome) return <ErrorNote error={error} />;
  return (
    <Card role="status" className="px-4 py-3 text-soft wrap-anywhere">
      {outcome}:{" "}
      <Link href={runPath({ id: ask.run_id })} className="text-ink link">
        {ask.summary}
      </Link>
    </Card>
  );
}
