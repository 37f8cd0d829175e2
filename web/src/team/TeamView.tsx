import { useTeam } from "../api/queries";
import type { RunDetail, Team } from "../api/types";
import { teamLead } from "../lib/runs";
import { Card, Loaded, Section } from "../ui";
import { Board } from "./Board";
import { Messages } from "./Messages";

/** The team that a run leads or is the batch of, if any. */
export function TeamSection({ run }: { run: RunDetail }) {
  const lead = teamLead(run);
  if (!lead) return null;
  return (
    <Section title="Team">
      <Card>
        <TeamView id={lead} />
      </Card>
    </Section>
  );
}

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
