import { api, unwrap } from "../api/client";
import type { Run } from "../api/types";
import { isWorker } from "../lib/runs";
import { Composer } from "../ui";

interface Props {
  run: Run;
  label?: string;
  autoFocus?: boolean;
  onSent?: () => void;
}

export function FollowUp({ run, label = "Follow up", autoFocus, onSent }: Props) {
  const send = (message: string) =>
    unwrap(api.POST("/api/v1/runs/{ref}/messages", { params: { path: { ref: run.id } }, body: { message } })).then(onSent);
  return (
    <Composer
      subject={run.id}
      label={label}
      action="Send"
      autoFocus={autoFocus}
      placeholder={
        isWorker(run)
          ? "The worker goes on with all that it knows, under the same limits."
          : "An idle session starts a turn. A busy one reads this by the end of its own."
      }
      send={send}
    />
  );
}
