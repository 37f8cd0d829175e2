import { GitMerge, Wrench } from "lucide-react";
import type { Run } from "../api/types";
import { cx } from "../lib/cx";
import { OptionsButton, TermFields, useDisclosure } from "../start/TermFields";
import { Button, Field, FormError } from "../ui";
import { landingProgress } from "./state";
import { type LandingControl, landingTerms, useLanding } from "./useLanding";

/** The form that lands a run, whose work is that of `owners`. With none left, it shows only what its last request had to say. */
export function Land({ id, owners }: { id: string; owners: readonly Run[] }) {
  const landing = useLanding(id, owners);
  const { pending, pr, target } = landing;
  const isBusy = pending !== undefined || owners.some((run) => landingProgress(run) !== undefined);
  const what = owners.length > 1 ? ` ${owners.length} branches` : "";
  const where = target.trim() && ` on ${target.trim()}`;
  return (
    <>
      {(owners.length > 0 || pending) && (
        <div role="group" aria-label="Landing" className="flex flex-wrap items-end gap-x-4 gap-y-2.5">
          <LandOptions landing={landing} />
          <div className="flex max-w-full flex-wrap gap-2 sm:ml-auto">
            {(pending?.body.fix ?? owners.some((run) => run.worktree?.landing?.fixable)) && <FixButton id={id} landing={landing} disabled={isBusy} />}
            <Button variant="primary" icon={GitMerge} busy={pending?.body.fix === false} disabled={isBusy} onClick={() => landing.land(id, false)}>
              <span className="wrap-anywhere">{pr ? "Push and open" : `Land${what}${where}`}</span>
            </Button>
          </div>
        </div>
      )}
      <LandNotes landing={landing} />
    </>
  );
}

export function FixButton({ id, landing, disabled }: { id: string; landing: LandingControl; disabled: boolean }) {
  const { pending } = landing;
  return (
    <Button
      icon={Wrench}
      title="Hands the refusal back to the worker, and then lands its work."
      busy={pending?.ref === id && pending.body.fix}
      disabled={disabled}
      onClick={() => landing.land(id, true)}
    >
      Fix and land
    </Button>
  );
}

export function LandOptions({ landing: { target, pr, message, choose, form, pending } }: { landing: LandingControl }) {
  const [showsMore, toggleMore] = useDisclosure({ form, offered: landingTerms });
  return (
    <fieldset disabled={pending !== undefined} data-command="Land the work" className={cx("flex min-w-0 flex-wrap items-end gap-x-4 gap-y-2", showsMore && "w-full")}>
      <div className="w-44">
        <Field label="Target branch">
          {(control) => <input {...control} spellCheck={false} value={target} onChange={(event) => choose({ target: event.target.value })} />}
        </Field>
      </div>
      <label className="flex h-8 items-center gap-2">
        <input type="checkbox" checked={pr} onChange={(event) => choose({ pr: event.target.checked })} />
        As a pull request
      </label>
      <OptionsButton form={form} offered={landingTerms} isOpen={showsMore} onClick={toggleMore} />
      {showsMore && (
        <div className="w-full space-y-3">
          <Field label="Commit message">
            {(control) => <textarea {...control} rows={2} placeholder="From the task" value={message} onChange={(event) => choose({ message: event.target.value })} />}
          </Field>
          <TermFields form={form} offered={landingTerms} defaults={{ check: "The run's, or the project's" }} />
        </div>
      )}
    </fieldset>
  );
}

export function LandNotes({ landing: { pending, error, warnings } }: { landing: LandingControl }) {
  return (
    <>
      {pending && <p className="text-xs text-muted">It goes on while you look at other pages. Closing this tab cancels it, and loses nothing.</p>}
      <FormError error={error} fields={landingTerms} />
      {warnings.map((warning) => (
        <p key={warning} className="text-xs text-warn wrap-anywhere">
          {warning}
        </p>
      ))}
    </>
  );
}
