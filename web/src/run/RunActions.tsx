import { CircleStop, Play } from "lucide-react";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Run, RunDetail } from "../api/types";
import { hasEnded, isGroup, isWorker } from "../lib/runs";
import { Button, ConfirmButton, ErrorNote } from "../ui";

const canStop = (run: Run) => (isWorker(run) || isGroup(run)) && !hasEnded(run.status);

const canResume = (run: Run) => run.role === "workflow" && (run.status === "failed" || run.status === "cancelled");

/** covey stops only what it started: of a watched session, just its workers. */
export function RunActions({ run }: { run: RunDetail }) {
  return (
    <>
      {canResume(run) && <Resume id={run.id} />}
      {(canStop(run) || run.children.some(canStop)) && <Cancel id={run.id} what={canStop(run) ? "run" : "workers"} />}
    </>
  );
}

function Cancel({ id, what }: { id: string; what: "run" | "workers" }) {
  const cancel = useAction(() => unwrap(api.POST("/api/v1/runs/{ref}/cancel", { params: { path: { ref: id } } })));
  return (
    <>
      <ErrorNote error={cancel.error} />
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
      <Button variant="primary" icon={Play} title="Completed steps are not repeated." busy={resume.isPending} onClick={() => resume.mutate()}>
        Resume
      </Button>
    </>
  );
}
