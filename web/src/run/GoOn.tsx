import { Play } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { useLocation } from "wouter";
import { api, unwrap } from "../api/client";
import type { RunDetail } from "../api/types";
import { fleetHost } from "../host/stale";
import { useForm } from "../lib/form";
import { runPath } from "../lib/runs";
import { limitDefaults } from "../start/defaults";
import { OptionsButton, TermFields, TermGroups, useDisclosure } from "../start/TermFields";
import { limitTerms, noTerms, type Term, type Terms, toRequest, workflowTerms } from "../start/terms";
import { Button, FormError, FormField, Modal } from "../ui";
import { canResume, isPaused, reachedLimits } from "./reached";

/** Opens a dialog that resumes a run, or follows up a worker, on other terms. */
export function GoOnButton({ run, ...button }: { run: RunDetail } & ComponentProps<typeof Button>) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...button} aria-haspopup="dialog" onClick={() => setOpen(true)} />
      {isOpen && <GoOnDialog run={run} onClose={() => setOpen(false)} />}
    </>
  );
}

/** A batch on the fleet goes on as a new one, whose page this opens. */
export function useFollowSequel(run: RunDetail) {
  const [, navigate] = useLocation();
  return (resumed: RunDetail) => {
    if (run.host === fleetHost) navigate(runPath(resumed));
  };
}

/** What the dialog asks for. It stays as it was when the dialog opened. */
function planOf(run: RunDetail) {
  const resumes = canResume(run) || isPaused(run);
  const reached = reachedLimits(run);
  const offered: readonly Term[] = run.role === "workflow" ? workflowTerms : ["permissions", ...(resumes ? ["on_quota" as const] : []), ...limitTerms];
  const first: readonly Term[] = reached.length > 0 ? reached.map(({ term }) => term) : limitTerms;
  const raised = Object.fromEntries(reached.map(({ term, higher }) => [term, higher]));
  return {
    title: reached.length > 0 ? "Raise the limit" : resumes ? "Resume" : "Follow up",
    resumes,
    offered,
    first,
    rest: offered.filter((name) => !first.includes(name)),
    blank: { ...noTerms, ...raised, message: "Go on." },
  };
}

async function goOn(run: RunDetail, { resumes, offered }: ReturnType<typeof planOf>, values: Terms & { message: string }) {
  const params = { path: { ref: run.id } };
  const terms = toRequest(values, offered);
  if (!resumes) return unwrap(api.POST("/api/v1/runs/{ref}/messages", { params, body: { ...terms, message: values.message } }));
  // A retry at the pause would have the old limits.
  if (isPaused(run)) await unwrap(api.POST("/api/v1/runs/{ref}/cancel", { params: { ...params, query: { brief: true, reason: "stopped to raise a limit" } } }));
  return unwrap(api.POST("/api/v1/runs/{ref}/resume", { params, body: terms }));
}

function explain(run: RunDetail): string {
  if (run.host === fleetHost) return "A limit covers all that has been used so far. The unfinished tasks start over, in a new batch.";
  if (run.role !== "workflow") return "A limit covers all that has been used so far. Completed work is not repeated.";
  return `Completed steps are not repeated. ${isPaused(run) ? "The one that failed, and any that is under way, starts" : "One that was cut short starts"} over.`;
}

function GoOnDialog({ run, onClose }: { run: RunDetail; onClose: () => void }) {
  const [plan] = useState(() => planOf(run));
  const follow = useFollowSequel(run);
  const onSent = (resumed: RunDetail) => {
    onClose();
    follow(resumed);
  };
  const form = useForm(`go on\n${run.id}`, plan.blank, (values) => goOn(run, plan, values), onSent);
  const [showsRest, toggleRest] = useDisclosure({ form, offered: plan.rest });
  const defaults = limitDefaults({ ...run.ancestors.findLast(({ role }) => role === "batch" || role === "workflow")?.limits, ...run.limits });
  return (
    <Modal
      title={plan.title}
      onSubmit={form.submit}
      onClose={() => {
        form.discard();
        onClose();
      }}
      action={
        <Button type="submit" variant="primary" icon={Play} busy={form.isPending}>
          Go on
        </Button>
      }
    >
      <p className="text-soft">{explain(run)}</p>
      <TermFields form={form} offered={plan.first} defaults={defaults} />
      {!plan.resumes && (
        <FormField error={form.error} name="message" label="Message">
          {(control) => <textarea {...control} rows={2} value={form.values.message} onChange={(event) => form.set({ message: event.target.value })} />}
        </FormField>
      )}
      <OptionsButton form={form} offered={plan.rest} isOpen={showsRest} onClick={toggleRest} />
      {showsRest && <TermGroups form={form} offered={plan.rest} defaults={defaults} />}
      <FormError error={form.error} fields={[...plan.offered, "message"]} />
    </Modal>
  );
}
