import { CircleStop, Play, SlidersHorizontal } from "lucide-react";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Run, RunDetail } from "../api/types";
import { canPickUp, hasEnded, isWatched } from "../lib/runs";
import { Button, ConfirmButton, ErrorNote } from "../ui";
import { GoOnButton, useFollowSequel } from "./GoOn";
import { PickUp } from "./PickUp";
import { canResume, reachedLimits } from "./reached";

const canStop = (run: Run) => !hasEnded(run.status) && !(isWatched(run) && run.status === "idle");

/** A subagent is picked up with its session, so not while that is open. */
const isInLiveSession = ({ ancestors: [root] }: RunDetail) => root !== undefined && isWatched(root) && !hasEnded(root.status);

export function RunActions({ run }: { run: RunDetail }) {
  return (
    <>
      <PickUp id={run.id} isOffered={canPickUp(run) && !isInLiveSession(run)} />
      {canResume(run) && reachedLimits(run).length === 0 && <Resume run={run} />}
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
      <ConfirmButton icon={CircleStop} data-command={`Cancel this ${what}`} busy={cancel.isPending} question={`Stop the ${what}?`} onConfirm={() => cancel.mutate()}>
        Cancel {what}
      </ConfirmButton>
    </>
  );
}

/** For a run that a limit has stopped, its LimitNote does this. */
function Resume({ run }: { run: RunDetail }) {
  const follow = useFollowSequel(run);
  const resume = useAction(() => unwrap(api.POST("/api/v1/runs/{ref}/resume", { params: { path: { ref: run.id } }, body: {} })));
  return (
    <>
      <ErrorNote error={resume.error} />
      <Button variant="primary" icon={Play} data-command="Resume this run" title="Completed work is not repeated." busy={resume.isPending} onClick={() => resume.mutate(undefined, { onSuccess: follow })}>
        Resume
      </Button>
      <GoOnButton run={run} icon={SlidersHorizontal} aria-label="Resume with other options" title="Resume with other options" data-command="Resume with other options" />
    </>
  );
}
