import { useTeam } from "../api/queries";
import type { Team } from "../api/types";
import { Loaded } from "../ui";
import { Board } from "./Board";
import { Messages } from "./Messages";

/** A team's board and messages. `id` is that of the team or of its lead's run. */
export function TeamView({ id }: { id: string }) {
  return <Loaded query={useTeam(id)}>{(team) => <TeamWork team={team} />}</Loaded>;
}

export function TeamWork({ team }: { team: Team }) {
  return (
    <div className="@container space-y-5 p-4">
      <Board team={team} />
      <Messages team={team} />
    </div>
  );
}
