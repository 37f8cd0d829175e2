import { Trash2 } from "lucide-react";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import { plural } from "../lib/figures";
import { ConfirmButton, ErrorNote } from "../ui";

async function removeLanded(): Promise<number> {
  const landed = (await unwrap(api.GET("/api/v1/worktrees"))).filter(({ landed_on }) => landed_on);
  for (const { run_id } of landed) await unwrap(api.POST("/api/v1/worktrees/remove", { body: { ref: run_id } }));
  return landed.length;
}

/** Removes the worktrees whose work has reached its target, as by a merge of the user's own. */
export function RemoveLanded() {
  const removal = useAction(removeLanded);
  return (
    <>
      <ErrorNote error={removal.error} />
      <p role="status" className="text-muted empty:hidden">
        {removal.isSuccess && (removal.data > 0 ? `Removed ${plural(removal.data, "worktree")}.` : "None has landed.")}
      </p>
      <ConfirmButton
        icon={Trash2}
        data-command="Remove the worktrees that have landed"
        busy={removal.isPending}
        question="Delete the folders whose work is on its target?"
        onConfirm={() => removal.mutate()}
      >
        Remove those that have landed
      </ConfirmButton>
    </>
  );
}
