import { Play, SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, unwrap } from "../../../api/client";
import { useProjectNames, useProjects } from "../../../api/projects";
import { useAction } from "../../../api/queries";
import { runPath } from "../../../lib/runs";
import { Button, ErrorNote } from "../../../ui";
import { useProject } from "../catalog";
import { usePaths } from "../paths";
import { noOptions, summarize, toRequest } from "./options";
import { RunOptions } from "./RunOptions";

/** A box that starts a run of an agent, and goes to it. */
export function StartRun({ agent, isUnsaved }: { agent: string; isUnsaved: boolean }) {
  const [task, setTask] = useState("");
  const [options, setOptions] = useState(noOptions);
  const [showsOptions, setShowsOptions] = useState(false);
  const [, navigate] = useLocation();
  const paths = usePaths();
  const dir = useProject();
  const current = useProjects().data?.find((project) => project.current)?.path;
  const where = dir ?? current;
  const nameOf = useProjectNames(where ? [where] : []);
  const start = useAction(async () => {
    const batch = await unwrap(api.POST("/api/v1/runs", { body: { agent, dir, tasks: [task], ...toRequest(options) } }));
    navigate(batch.best_of ? runPath(batch) : paths.agent(agent, "runs", (batch.workers[0] ?? batch).id));
  });
  const canStart = task.trim() !== "" && !start.isPending;

  return (
    <form
      className="space-y-2 rounded-xl border bg-card p-3 transition-colors has-[textarea:focus]:border-accent"
      onSubmit={(event) => {
        event.preventDefault();
        if (canStart) start.mutate();
      }}
    >
      <textarea
        aria-label="Task"
        rows={2}
        placeholder={`Give ${agent} a task…`}
        value={task}
        onChange={(event) => setTask(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.metaKey || event.ctrlKey)) event.currentTarget.form?.requestSubmit();
        }}
        className="block field-sizing-content max-h-60 min-h-10 w-full resize-none px-1 outline-none placeholder:text-muted"
      />
      {showsOptions && <RunOptions options={options} onChange={setOptions} />}
      <ErrorNote error={start.error} />
      <div className="flex flex-wrap items-center justify-end gap-2 pl-1">
        <p className="min-w-0 flex-1 basis-40 text-xs text-muted wrap-anywhere">
          {where && `Runs in the folder “${nameOf(where)}”. `}
          {isUnsaved && <span className="text-warn">Unsaved changes do not apply.</span>}
        </p>
        <Button variant="ghost" icon={SlidersHorizontal} aria-expanded={showsOptions} onClick={() => setShowsOptions(!showsOptions)}>
          {["Options", summarize(options)].filter(Boolean).join(": ")}
        </Button>
        <Button type="submit" variant={canStart ? "primary" : "secondary"} icon={Play} disabled={!canStart} busy={start.isPending}>
          Start run
        </Button>
      </div>
    </form>
  );
}
