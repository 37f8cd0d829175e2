import { api, unwrap } from "../../api/client";
import type { Run } from "../../api/types";
import { Card, Composer } from "../../ui";

export function FollowUp({ run }: { run: Run }) {
  const send = (message: string) =>
    unwrap(api.POST("/api/v1/runs/{ref}/messages", { params: { path: { ref: run.id } }, body: { message } }));
  return (
    <Card className="p-4">
      <Composer
        label="Follow up"
        action="Send"
        placeholder="The worker goes on with all that it knows, under the same limits."
        send={send}
      />
    </Card>
  );
}
