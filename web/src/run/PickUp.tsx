import { SquareTerminal } from "lucide-react";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Schemas } from "../api/types";
import { Button, CopyLine, ErrorNote } from "../ui";

/** Resumes a session in a new tmux window or, failing that, gets the command that does so. */
function pickUp(ref: string) {
  const reopen = (window: boolean) => unwrap(api.POST("/api/v1/runs/{ref}/reopen", { params: { path: { ref } }, body: { window } }));
  return reopen(true).catch(() => reopen(false));
}

interface Props {
  id: string;
  /** The button goes once the session is live, and the word of where it opened stays. */
  isOffered: boolean;
  variant?: "secondary" | "ghost";
}

/** For a row that wraps: what comes of the button takes a line of its own. */
export function PickUp({ id, isOffered, variant }: Props) {
  const { data, error, isPending, mutate } = useAction(() => pickUp(id));
  return (
    <>
      {isOffered && (
        <Button variant={variant} icon={SquareTerminal} title="Resume this session in a new tmux window" busy={isPending} onClick={() => mutate()}>
          Pick it up
        </Button>
      )}
      {(data ?? error) && (
        <div role="status" className="order-last min-w-0 basis-full space-y-1.5 text-sm text-soft">
          {data && <Outcome reopening={data} />}
          <ErrorNote error={error} />
        </div>
      )}
    </>
  );
}

function Outcome({ reopening: { live, pane, command = "" } }: { reopening: Schemas["Reopening"] }) {
  const where = pane && (
    <>
      , in tmux at <code className="text-xs text-ink">{pane.target || pane.id}</code>
    </>
  );
  if (live) return <p>The session is open already{where}.</p>;
  if (pane) return <p>The session is resumed{where}.</p>;
  return (
    <>
      <p>No tmux window could be opened. Run this in a terminal:</p>
      <CopyLine text={command} />
    </>
  );
}
