import { Trash2 } from "lucide-react";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Run } from "../api/types";
import { hasEnded } from "../lib/runs";
import { ConfirmButton, ErrorNote } from "../ui";
import { landingProgress } from "./state";

/** Shows nothing for a worktree that is gone, or in use. */
export function RemoveWorktree({ run }: { run: Run }) {
  const remove = useAction(() => unwrap(api.POST("/api/v1/worktrees/remove", { body: { ref: run.id } })));
  if (!run.worktree || run.worktree.removed || !hasEnded(run.status) || landingProgress(run) !== undefined) return null;
  return (
    <>
      <ErrorNote error={remove.error} />
      <ConfirmButton
        variant="ghost"
        icon={Trash2}
        busy={remove.isPending}
        question="Delete its folder, with the files that git ignores? Its branch keeps the work."
        onConfirm={() => remove.mutate()}
      >
        Remove worktree
      </ConfirmButton>
    </>
  );
}
