import { CircleStop } from "lucide-react";
import { api, unwrap } from "../../api/client";
import { useAction } from "../../api/queries";
import type { Run, RunDetail } from "../../api/types";
import { hasEnded, isGroup, isWorker } from "../../lib/runs";
import { ConfirmButton, ErrorNote } from "../../ui";

const canStop = (run: Run) => (isWorker(run) || isGroup(run)) && !hasEnded(run.status);

/** covey stops only what it started: of a watched session, just its workers. */
export function CancelButton({ run }: { run: RunDetail }) {
  const cancel = useAction(() => unwrap(api.POST("/api/v1/runs/{ref}/cancel", { params: { path: { ref: run.id } } })));
  if (!canStop(run) && !run.children.some(canStop)) return null;
  const what = canStop(run) ? "run" : "workers";
  return (
    <>
      <ErrorNote error={cancel.error} />
      <ConfirmButton icon={CircleStop} busy={cancel.isPending} question={`Stop the ${what}?`} onConfirm={() => cancel.mutate()}>
        Cancel {what}
      </ConfirmButton>
    </>
  );
}
