import type { Schemas, Team } from "../api/types";
import { useFold } from "../lib/folds";
import { hasEnded } from "../lib/runs";
import { Badge, StatusIcon } from "../ui";
import { AddTask } from "./AddTask";
import { StopTeam } from "./StopTeam";

type Task = Schemas["Task"];

const lanes = [
  { status: "pending", title: "To do", icon: "pending" },
  { status: "in_progress", title: "In progress", icon: "running" },
  { status: "completed", title: "Done", icon: "completed" },
];

export function Board({ team }: { team: Team }) {
  const { tasks } = team;
  const unfinished = new Set(tasks.filter((task) => task.status !== "completed").map((task) => task.id));
  return (
    <div role="group" aria-label="Board" className="space-y-2">
      <div className="flex flex-wrap items-center justify-end gap-2">
        <h3 className="mr-auto font-medium">Board</h3>
        {team.own && !hasEnded(team.status) && (
          <>
            <StopTeam team={team} />
            <AddTask team={team} />
          </>
        )}
      </div>
      {tasks.length === 0 ? (
        <p className="text-muted">No tasks yet.</p>
      ) : (
        <div className="grid gap-3 @xl:grid-cols-3">
          {lanes.map(({ status, title, icon }) => {
            const inLane = tasks.filter((task) => task.status === status);
            return (
              <div key={status} className="min-w-0 space-y-2 rounded-lg bg-well p-2">
                <p className="flex items-center gap-2 px-1 text-xs text-soft">
                  <StatusIcon status={inLane.length > 0 ? icon : "idle"} />
                  {title} <span className="figure text-muted">{inLane.length}</span>
                </p>
                {inLane.map((task) => (
                  <TaskCard key={task.id} teamId={team.id} task={task} blockers={task.blocked_by.filter((id) => unfinished.has(id))} />
                ))}
              </div>
            );
          })}
        </div>
      )}
    </div>
  );
}

function TaskCard({ teamId, task, blockers }: { teamId: string; task: Task; blockers: string[] }) {
  const [isOpen, toggle] = useFold(`${teamId}-${task.id}`);
  return (
    <div className="space-y-1.5 rounded-lg border bg-card p-2.5 wrap-anywhere">
      <p>
        <span className="figure mr-1.5 text-muted">#{task.id}</span>
        {task.subject}
      </p>
      <div className="flex flex-wrap gap-1.5 empty:hidden">
        {task.owner && <Badge>{task.owner}</Badge>}
        {task.interrupted && <Badge>interrupted</Badge>}
        {task.commit && <Badge>{task.commit.slice(0, 8)}</Badge>}
        {blockers.map((id) => (
          <Badge key={id}>waits for #{id}</Badge>
        ))}
      </div>
      {(task.description || task.result) && (
        <details open={isOpen} onToggle={({ currentTarget }) => currentTarget.open !== isOpen && toggle()} className="text-xs whitespace-pre-wrap text-soft">
          <summary className="cursor-pointer py-0.5 text-muted">Details</summary>
          <p>{task.description}</p>
          {task.result && <p className="mt-1 text-ink">Result: {task.result}</p>}
        </details>
      )}
    </div>
  );
}
