import { CircleStop, Play } from "lucide-react";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Run } from "../api/types";
import { hasEnded, isWatched } from "../lib/runs";
import { Button, ConfirmButton, ErrorNote } from "../ui";

const canStop = (run: Run) => !hasEnded(run.status) && !(isWatched(run) && run.status === "idle");

const holdsWork = (run: Run) => run.role === "batch" || run.role === "workflow" || (run.role === "team-lead" && !isWatched(run));

const canResume = (run: Run) => holdsWork(run) && (run.status === "failed" || run.status === "cancelled");

export function RunActions({ run }: { run: Run }) {
  return (
    <>
      {canResume(run) && <Resume id={run.id} />}
      {canStop(run) && <Cancel id={run.id} what={isWatched(run) ? "turn" : "run"} />}
    </>
  );
}

function Cancel({ id, what }: { id: string; what: "run" | "turn" }) {
  const cancel = useAction(() => unwrap(api.POST("/api/v1/runs/{ref}/cancel", { params: { path: { ref: id } } })));
  return (
    <>
      <ErrorNote error={cancel.error} />
      {cancel.data?.note && (
        <p role="status" className="max-w-sm text-sm text-muted">
          {cancel.data.note}
        </p>
      )}
      <ConfirmButton icon={CircleStop} busy={cancel.isPending} question={`Stop the ${what}?`} onConfirm={() => cancel.mutate()}>
        Cancel {what}
      </ConfirmButton>
    </>
  );
}

function Resume({ id }: { id: string }) {
  const resume = useAction(() => unwrap(api.POST("/api/v1/runs/{ref}/resume", { params: { path: { ref: id } }, body: {} })));
  return (
    <>
      <ErrorNote error={resume.error} />
      <Button variant="primary" icon={Play} title="Completed work is not repeated." busy={resume.isPending} onClick={() => resume.mutate()}>
        Resume
      </Button>
    </>
  );
}
