import { useLocation } from "wouter";
import { useProjectNames, useProjects } from "../../../api/projects";
import { runPath } from "../../../lib/runs";
import { StartForm } from "../../../start/StartForm";
import { type Catalog, useProject } from "../catalog";
import { usePaths } from "../paths";

/** Starts a run of an agent, and goes to it. */
export function StartRun({ agent, catalog, isUnsaved }: { agent: string; catalog: Catalog; isUnsaved: boolean }) {
  const [, navigate] = useLocation();
  const paths = usePaths();
  const dir = useProject();
  const current = useProjects().data?.find((project) => project.current)?.path;
  const where = dir ?? current;
  const nameOf = useProjectNames(where ? [where] : []);
  return (
    <StartForm
      subject={`agent ${agent}`}
      target={{ kind: "batch", name: agent, dir }}
      catalog={catalog}
      note={
        <>
          {where && `Runs in the folder “${nameOf(where)}”. `}
          {isUnsaved && <span className="text-warn">Unsaved changes do not apply.</span>}
        </>
      }
      onStarted={(run) => navigate(run.isWorker ? paths.agent(agent, "runs", run.id) : runPath(run))}
    />
  );
}
