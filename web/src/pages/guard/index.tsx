import { Shield } from "lucide-react";
import { Link } from "wouter";
import { useAction } from "../../api/queries";
import type { Schemas, SessionGuard } from "../../api/types";
import { GuardForm } from "../../guard/GuardForm";
import { setGuard, useGuard } from "../../guard/queries";
import { Standing } from "../../guard/Standing";
import { cost, dollars } from "../../lib/figures";
import { runPath, shortId } from "../../lib/runs";
import { dateTime } from "../../lib/time";
import { Card, ConfirmButton, Empty, ErrorNote, LimitMeter, Loaded, PageHeader, Section } from "../../ui";

export default function GuardPage() {
  return (
    <>
      <PageHeader title="Guard">Limits for each session that you start yourself, with its subagents. With none, covey only warns of runaways.</PageHeader>
      <Loaded query={useGuard()}>
        {(report) => (
          <div className="space-y-7">
            <Settings report={report} />
            <Sessions sessions={report.sessions} />
          </div>
        )}
      </Loaded>
    </>
  );
}

function Settings({ report: { guard, daily, quota_reached: reached } }: { report: Schemas["GuardReport"] }) {
  const turningOff = useAction(() => setGuard({}));
  return (
    <Section title="All sessions" aside="Kept in your covey.json. A changed guard counts from nothing.">
      <Card className="space-y-4 p-4">
        <GuardForm subject="all" saved={guard} save={setGuard}>
          {Object.keys(guard).length > 0 && (
            <ConfirmButton question="Remove every limit?" busy={turningOff.isPending} onConfirm={() => turningOff.mutate()}>
              Turn off
            </ConfirmButton>
          )}
        </GuardForm>
        <ErrorNote error={turningOff.error} />
        {daily && (
          <LimitMeter
            label={`All runs, since ${dateTime(daily.since)}`}
            used={daily.spent}
            usedText={daily.usage ? cost(daily.usage) : dollars(daily.spent)}
            limit={daily.limit}
            format={dollars}
          />
        )}
        {reached?.map(({ harness, window_minutes, name, used_percent, resets_at }) => (
          <p key={`${harness} ${window_minutes} ${name}`}>
            {harness} is at {Math.floor(used_percent)}% of its quota until {dateTime(resets_at)}.
          </p>
        ))}
      </Card>
    </Section>
  );
}

function Sessions({ sessions }: { sessions: SessionGuard[] }) {
  return (
    <Section title="Live sessions">
      {sessions.length === 0 && (
        <Card>
          <Empty icon={Shield} title="No session is live" command="covey setup">
            A guard holds for the sessions that start after covey is set up.
          </Empty>
        </Card>
      )}
      <div className="grid gap-3 lg:grid-cols-2">
        {sessions.map((session) => (
          <Card key={session.run_id} role="article" aria-label={session.title} className="space-y-3 p-4">
            <div className="flex items-baseline gap-2.5">
              <Link href={runPath({ id: session.run_id })} className="truncate link">
                {session.title}
              </Link>
              <span className="figure text-muted">
                {shortId(session.run_id)} · {session.harness}
              </span>
            </div>
            <Standing session={session} />
          </Card>
        ))}
      </div>
    </Section>
  );
}
