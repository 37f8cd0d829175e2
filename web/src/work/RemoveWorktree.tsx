import { Trash2 } from "lucide-react";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Run } from "../api/types";
import { useStaleHost } from "../host/queries";
import { isOnHost } from "../host/stale";
import { faultyField } from "../lib/fields";
import { hasEnded } from "../lib/runs";
import { ConfirmButton, ErrorNote } from "../ui";
import { landingProgress } from "./state";

/** Shows nothing for a worktree that is gone or in use. */
export function RemoveWorktree({ run }: { run: Run }) {
  const remove = useAction((force: boolean) => unwrap(api.POST("/api/v1/worktrees/remove", { body: { ref: run.id, force } })));
  const isOutOfReach = useStaleHost(run.host) !== undefined && isOnHost(run);
  if (!run.worktree?.path || run.worktree.removed || !hasEnded(run.status) || landingProgress(run) !== undefined) return null;
  const needsForce = faultyField(remove.error) === "force";
  return (
    <>
      {/* The fix for that is the button, not the daemon's command. */}
      <ErrorNote error={needsForce ? new Error(remove.error?.message) : remove.error} />
      <ConfirmButton
        variant="ghost"
        icon={Trash2}
        disabled={isOutOfReach}
        busy={remove.isPending}
        question={needsForce ? "Delete for good the work that cannot be committed?" : "Delete its folder, with the files that git ignores? Its branch keeps the work."}
        onConfirm={() => remove.mutate(needsForce)}
      >
        {needsForce ? "Remove it anyway" : "Remove worktree"}
      </ConfirmButton>
    </>
  );
}
