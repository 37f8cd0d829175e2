import { SearchX } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { ApiError } from "../api/client";
import { useRun } from "../api/queries";
import type { RunDetail } from "../api/types";
import { Card, Empty, Loaded } from "../ui";
import { useMarkRead } from "./useMarkRead";

interface Props {
  id: string;
  /** Heads the view when there is no run to do so. */
  header?: ReactNode;
  children: (run: RunDetail) => ReactNode;
}

/** Shows a run for as long as it is on record. That counts as a look at it. */
export function LoadedRun({ id, header, children }: Props) {
  const query = useRun(id);
  useMarkRead(query.data);
  const isGone = query.error instanceof ApiError && query.error.status === 404;
  return (
    <>
      {(isGone || (query.error && !query.data)) && header}
      {isGone ? (
        <Card>
          <Empty icon={SearchX} title="This run is not on record" command="covey ps --all">
            It may have been removed by <code className="text-xs">covey prune</code>.
          </Empty>
        </Card>
      ) : (
        <Loaded query={query}>{(run) => <Fragment key={run.id}>{children(run)}</Fragment>}</Loaded>
      )}
    </>
  );
}
