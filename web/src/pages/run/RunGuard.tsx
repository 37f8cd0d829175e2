import { useState } from "react";
import type { Guard, Run, SessionGuard } from "../../api/types";
import { GuardForm } from "../../guard/GuardForm";
import { useGuard, useSessionGuard, useSetSessionGuard } from "../../guard/queries";
import { Standing } from "../../guard/Standing";
import { hasEnded, isGroup, isWorker } from "../../lib/runs";
import { Button, Card, ConfirmButton, ErrorNote, Loaded, Section } from "../../ui";

/** The guard of a live watched run's session. */
export function RunGuard({ run }: { run: Run }) {
  return isWorker(run) || isGroup(run) || hasEnded(run.status) ? null : <GuardSection key={run.id} run={run} />;
}

function GuardSection({ run }: { run: Run }) {
  const query = useSessionGuard(run.id);
  return (
    <Section title={query.data && query.data.run_id !== run.id ? "Guard of its session" : "Guard"}>
      <Card className="space-y-4 p-4">
        <Loaded query={query}>
          {(session) => (
            <>
              <Standing session={session} />
              <Controls session={session} />
            </>
          )}
        </Loaded>
      </Card>
    </Section>
  );
}

function Controls({ session }: { session: SessionGuard }) {
  const [isEditing, setEditing] = useState(false);
  const setting = useSetSessionGuard(session.run_id);
  const save = (own: Guard) => setting.mutate(Object.keys(own).length > 0 ? own : null, { onSuccess: () => setEditing(false) });
  return (
    <>
      {isEditing ? (
        <OwnGuardForm own={session.own_guard ?? {}} busy={setting.isPending} onSave={save} onBack={() => setEditing(false)} />
      ) : (
        <fieldset disabled={setting.isPending} className="flex min-w-0 flex-wrap gap-2">
          <Button harmless data-command="Set the guard of this session" onClick={() => setEditing(true)}>
            Set limits
          </Button>
          {session.state !== "off" && (
            <ConfirmButton question="Leave it unguarded?" onConfirm={() => setting.mutate({})}>
              Turn off
            </ConfirmButton>
          )}
          {session.own && <Button onClick={() => setting.mutate(null)}>Follow the settings</Button>}
        </fieldset>
      )}
      <ErrorNote error={setting.error} />
    </>
  );
}

function OwnGuardForm({ own, busy, onSave, onBack }: { own: Guard; busy: boolean; onSave: (own: Guard) => void; onBack: () => void }) {
  const inherited = useGuard().data?.guard ?? {};
  return (
    <GuardForm saved={own} inherited={inherited} busy={busy} onSave={onSave}>
      <Button variant="ghost" onClick={onBack}>
        Back
      </Button>
    </GuardForm>
  );
}
