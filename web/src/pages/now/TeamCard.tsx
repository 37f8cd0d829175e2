import { Users } from "lucide-react";
import { Link } from "wouter";
import type { Schemas, Team } from "../../api/types";
import { HostTag } from "../../host/HostTag";
import { plural } from "../../lib/figures";
import { runPath } from "../../lib/runs";
import { TeamWork } from "../../team/TeamView";
import { Accordion, Card, StatusChip, UsageFigures } from "../../ui";

export function TeamCard({ team }: { team: Team }) {
  const done = team.tasks.filter((task) => task.status === "completed").length;
  const summary = (
    <>
      Board and messages
      <span className="text-muted">
        {done} of {plural(team.tasks.length, "task")} done · {plural(team.messages.length, "message")}
      </span>
    </>
  );
  return (
    <Card>
      <div className="space-y-3 border-b p-4">
        <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
          <Users size={15} className="text-muted" />
          <Link href={runPath({ id: team.lead })} className="font-medium wrap-anywhere hover:underline">
            {team.name}
          </Link>
          <StatusChip status={team.status} detail={team.reason} host={team.host} />
          <HostTag of={team} />
          <span className="min-w-0 flex-1 truncate text-muted max-sm:order-last max-sm:basis-full">{team.goal}</span>
          <UsageFigures usage={team.usage} />
        </div>
        <div className="grid gap-2 sm:grid-cols-2 lg:grid-cols-3">
          {team.members.map((member) => (
            <Member key={member.name} member={member} host={team.host} task={team.tasks.find((task) => task.id === member.task)?.subject} />
          ))}
        </div>
      </div>
      <Accordion id={team.id} summary={summary}>
        <TeamWork team={team} />
      </Accordion>
    </Card>
  );
}

function Member({ member, host, task }: { member: Schemas["Member"]; host: string | undefined; task: string | undefined }) {
  const style = "block min-w-0 space-y-1 rounded-lg border bg-well px-3 py-2";
  const body = (
    <>
      <span className="flex items-baseline gap-2">
        <span className="truncate">{member.name}</span>
        <span className="flex-1 truncate text-xs text-muted">{member.harness}</span>
        <UsageFigures usage={member.usage} />
      </span>
      <StatusChip status={member.status} detail={task} host={host} />
    </>
  );
  if (!member.run_id) return <div className={style}>{body}</div>;
  return (
    <Link href={runPath({ id: member.run_id })} className={`${style} transition-colors hover:border-edge`}>
      {body}
    </Link>
  );
}
