import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Team } from "../api/types";
import { ConfirmButton, ErrorNote } from "../ui";

export function StopTeam({ team }: { team: Team }) {
  const stop = useAction(() => unwrap(api.POST("/api/v1/teams/{ref}/cancel", { params: { path: { ref: team.id } } })));
  return (
    <>
      <ErrorNote error={stop.error} />
      <ConfirmButton variant="ghost" data-command={`Stop the team ${team.name}`} busy={stop.isPending} question="Stop all its members?" onConfirm={() => stop.mutate()}>
        Stop the team
      </ConfirmButton>
    </>
  );
}
