import { CircleStop, Play } from "lucide-react";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Run, RunDetail } from "../api/types";
import { canPickUp, hasEnded, isWatched } from "../lib/runs";
import { Button, ConfirmButton, ErrorNote } from "../ui";
import { PickUp } from "./PickUp";

const canStop = (run: Run) => !hasEnded(run.status) && !(isWatched(run) && run.status === "idle");

const holdsWork = (run: Run) => run.role === "batch" || run.role === "workflow" || (run.role === "team-lead" && !isWatched(run));

const canResume = (run: Run) => holdsWork(run) && (run.status === "failed" || run.status === "cancelled");

/** A subagent is picked up with its session, so not while that is open. */
const isInLiveSession = ({ ancestors: [root] }: RunDetail) => root !== undefined && isWatched(root) && !hasEnded(root.status);

export function RunActions({ run }: { run: RunDetail }) {
  return (
    <>
      <PickUp id={run.id} isOffered={canPickUp(run) && !isInLiveSession(run)} />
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
