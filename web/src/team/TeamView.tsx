import { useTeam } from "../api/queries";
import { Loaded } from "../ui";

/** A team's board and messages. `id` is that of the team or of its lead's run. */
export function TeamView({ id }: { id: string }) {
  return <Loaded query={useTeam(id)}>{(team) => team.name}</Loaded>;
}
