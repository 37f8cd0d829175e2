import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Run } from "../../api/types";
import { dateTime } from "../../lib/time";
import { Card, Elapsed, Section } from "../../ui";

export function Facts({ run }: { run: Run }) {
  const facts: [string, ReactNode][] = [
    ["Reason", run.reason],
    ["Name", run.name],
    ["Agent", run.agent],
    ["Harness", run.harness],
    ["Model", run.model],
    ["Role", [run.role, run.kind].filter(Boolean).join(" · ")],
    ["Started", run.started_at && dateTime(run.started_at)],
    ["Duration", run.started_at && <Elapsed run={run} />],
    ["Attempts", run.attempts > 1 && run.attempts],
    ["Follow-ups", run.follow_ups],
    ["Host", run.host],
    ["Machine", run.machine],
    ["Folder", run.cwd],
    ["Branch", run.branch],
    ["Pane", run.pane?.target],
    ["Run", run.id],
    ["Session", run.session_id],
    ["Evidence", run.evidence],
  ];
  return (
    <Section
      title="Details"
      aside={
        <Link href={`/observability/audit?run=${run.id}`} className="text-soft hover:text-ink">
          Audit log <span aria-hidden>›</span>
        </Link>
      }
    >
      <Card className="space-y-3 p-4 text-xs">
        <dl className="space-y-2">
          {facts
            .filter(([, value]) => Boolean(value))
            .map(([name, value]) => (
              <div key={name} className="flex gap-3">
                <dt className="w-16 shrink-0 text-muted">{name}</dt>
                <dd className="min-w-0 font-mono wrap-anywhere">{value}</dd>
              </div>
            ))}
        </dl>
        {run.warnings?.map((warning) => (
          <p key={warning} className="text-warn wrap-anywhere">
            {warning}
          </p>
        ))}
      </Card>
    </Section>
  );
}
