import { Link, useLocation } from "wouter";
import type { Run } from "../../api/types";
import { runName, runPath, statusDetail } from "../../lib/runs";
import { useChoice, useParam } from "../../lib/url";
import { type Kind, kinds, nameParam, startPath, type Target } from "../../start/draft";
import { useWorkflows } from "../../start/queries";
import { StartForm } from "../../start/StartForm";
import { Card, ErrorNote, PageHeader, Section, Segmented, StatusChip } from "../../ui";
import { useCatalog, useProject } from "../agents/catalog";
import { Warnings } from "../agents/Warnings";
import { Chooser, chooserFields } from "./Chooser";

const about: Record<Kind, { summary: string; defaultName: string }> = {
  batch: { summary: "A worker for each task, side by side.", defaultName: "coder" },
  workflow: { summary: "A job of several steps, which can pause and resume.", defaultName: "build" },
  team: { summary: "A lead fills a board, and the members take its tasks.", defaultName: "lead" },
};

export default function StartPage() {
  const [, navigate] = useLocation();
  const [kind] = useChoice("kind", kinds);
  const [name, setName] = useParam(nameParam(kind), about[kind].defaultName);
  const dir = useProject();
  const catalog = useCatalog();
  const workflows = useWorkflows(dir).data;
  const [host] = useParam("host");
  const target: Target = { kind, name, dir, host: kind === "batch" && host ? host : undefined };
  const options = kind === "workflow" ? workflows?.workflows : catalog.data?.agents;
  return (
    <>
      <PageHeader
        title="Start"
        actions={<Segmented label="What to start" options={kinds} value={kind} onChange={(next) => navigate(startPath({ kind: next, dir }), { replace: true })} />}
      >
        {about[kind].summary}
      </PageHeader>
      <Warnings warnings={catalog.data?.warnings ?? []} />
      <div className="space-y-7">
        <ErrorNote error={catalog.error} />
        <StartForm
          key={kind}
          subject="page"
          target={target}
          catalog={catalog.data}
          chooser={{ fields: chooserFields(kind), render: (form) => <Chooser form={form} target={target} options={options ?? []} onChoose={setName} /> }}
          autoFocus
          onStarted={(run) => navigate(runPath(run))}
        />
        {kind === "workflow" && workflows && workflows.resumable.length > 0 && <Resumable runs={workflows.resumable} />}
      </div>
    </>
  );
}

function Resumable({ runs }: { runs: readonly Run[] }) {
  return (
    <Section title="Can be resumed">
      <Card>
        <ul className="divide-y">
          {runs.map((run) => (
            <li key={run.id} className="space-y-1 px-4 py-2.5">
              <Link href={runPath(run)} className="block truncate link">
                {run.name}: {runName(run)}
              </Link>
              <StatusChip status={run.status} detail={statusDetail(run)} />
            </li>
          ))}
        </ul>
      </Card>
    </Section>
  );
}
