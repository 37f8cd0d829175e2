import { Check, CheckCheck, Reply } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api, unwrap } from "../../api/client";
import { useProjectNames } from "../../api/projects";
import { markRead, useAction } from "../../api/queries";
import type { Run, Waiting } from "../../api/types";
import { HostTag } from "../../host/HostTag";
import { useNow } from "../../lib/hooks";
import { actorName, canPickUp, hasEnded, isGroup, runName, runPath, takesMessages } from "../../lib/runs";
import { ago, dateTime } from "../../lib/time";
import { FollowUp } from "../../run/FollowUp";
import { PickUp } from "../../run/PickUp";
import { Place } from "../../run/Place";
import { UnreadMark } from "../../run/UnreadMark";
import { Button, Card, ErrorNote, Section, StatusChip } from "../../ui";
import { useReplies } from "./useReplies";

const pageSize = 5;

/** The unread runs, the oldest first. It takes no room if there are none. */
export function YourTurn({ unread }: { unread: readonly Waiting[] }) {
  const [limit, setLimit] = useState(pageSize);
  const { rows, isReplying, setReplying } = useReplies(unread);
  const nameOf = useProjectNames(rows.map(({ run }) => run.project));
  const readAll = useAction(() => unwrap(api.POST("/api/v1/waiting/read")));
  if (rows.length === 0) return null;
  return (
    <Section
      title="Your turn"
      aside={
        <Button variant="ghost" icon={CheckCheck} busy={readAll.isPending} onClick={() => readAll.mutate()}>
          Mark all as read
        </Button>
      }
    >
      <ErrorNote error={readAll.error} />
      <Card className="divide-y">
        {rows.slice(0, limit).map((waiting) => (
          <UnreadRun
            key={waiting.run.id}
            waiting={waiting}
            project={nameOf(waiting.run.project)}
            isReplying={isReplying(waiting)}
            setIsReplying={(isOpen) => setReplying(waiting, isOpen)}
          />
        ))}
      </Card>
      {rows.length > limit && <Button harmless onClick={() => setLimit(limit + 2 * pageSize)}>Show more of the {rows.length}</Button>}
    </Section>
  );
}

/** `team`, `workflow build` or a harness. */
function kindOf(run: Run) {
  if (run.role === "team-lead") return "team";
  return isGroup(run) ? actorName(run) : run.harness;
}

interface UnreadRunProps {
  waiting: Waiting;
  project: string;
  isReplying: boolean;
  setIsReplying: (isOpen: boolean) => void;
}

function UnreadRun({ waiting, project, isReplying, setIsReplying }: UnreadRunProps) {
  const { since, last_lines } = waiting;
  const run = waiting.worker ?? waiting.run;
  const now = useNow(true, 30_000);
  const read = useAction(() => markRead(run.id).then(() => setIsReplying(false)));
  return (
    <article aria-label={`Unread: ${runName(run)}`} className="flex animate-appear flex-wrap items-start gap-x-1 gap-y-2 px-4 py-3 max-sm:*:[button]:px-1.5 max-sm:*:[button]:text-xs">
      <div className="min-w-0 flex-1 basis-96 space-y-1.5">
        <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1 text-xs">
          <span className="flex max-w-full items-center gap-2 text-sm">
            {waiting.run.unread && <UnreadMark />}
            <Link href={runPath(run)} className="truncate link">
              {runName(run)}
            </Link>
          </span>
          {hasEnded(run.status) && <StatusChip status={run.status} detail={run.reason} />}
          <HostTag of={run} />
          <span className="text-muted">{kindOf(run)}</span>
          <Place run={run} name={project} />
          <time dateTime={since} title={dateTime(since)} className="text-muted">
            {ago(now - Date.parse(since))}
          </time>
        </div>
        {last_lines && <p className="whitespace-pre-wrap text-soft wrap-anywhere sm:pl-4.75">{last_lines.join("\n")}</p>}
        <ErrorNote error={read.error} />
      </div>
      {takesMessages(run) && (
        <Button variant="ghost" icon={Reply} aria-expanded={isReplying} onClick={() => setIsReplying(!isReplying)}>
          Reply
        </Button>
      )}
      <PickUp id={run.id} variant="ghost" isOffered={canPickUp(run)} />
      <Button variant="ghost" icon={Check} busy={read.isPending} onClick={() => read.mutate()}>
        Mark as read
      </Button>
      {isReplying && (
        <div className="basis-full">
          <FollowUp run={run} label="Your reply" autoFocus onSent={() => setIsReplying(false)} />
        </div>
      )}
    </article>
  );
}
