import { useAction } from "../../api/queries";
import type { Guard, Run, SessionGuard } from "../../api/types";
import { GuardForm } from "../../guard/GuardForm";
import { setSessionGuard, useGuard, useSessionGuard } from "../../guard/queries";
import { Standing } from "../../guard/Standing";
import { useStaleHost } from "../../host/queries";
import { useKept } from "../../lib/kept";
import { hasEnded, isGroup, isWorker } from "../../lib/runs";
import { Button, Card, ConfirmButton, ErrorNote, Loaded, Section } from "../../ui";

/** The guard of a live watched run's session. */
export function RunGuard({ run }: { run: Run }) {
  const isStale = useStaleHost(run.host) !== undefined;
  return isWorker(run) || isGroup(run) || hasEnded(run.status) || isStale ? null : <GuardSection key={run.id} run={run} />;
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
              <Controls session={session} isRemote={Boolean(run.host)} />
            </>
          )}
        </Loaded>
      </Card>
    </Section>
  );
}

function Controls({ session, isRemote }: { session: SessionGuard; isRemote: boolean }) {
  const [isEditing, setEditing] = useKept(`editing the guard\n${session.run_id}`, false);
  const setting = useAction((own: Guard | null) => setSessionGuard(session.run_id, own));
  return (
    <>
      {isEditing ? (
        <OwnGuardForm session={session} isRemote={isRemote} onClose={() => setEditing(false)} />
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

function OwnGuardForm({ session: { run_id, own_guard = {} }, isRemote, onClose }: { session: SessionGuard; isRemote: boolean; onClose: () => void }) {
  const local = useGuard().data?.guard ?? {};
  const inherited = isRemote ? {} : local; // a host has settings of its own
  const save = (own: Guard) => setSessionGuard(run_id, Object.keys(own).length > 0 ? own : null).then(onClose);
  return <GuardForm subject={run_id} saved={own_guard} inherited={inherited} save={save} onCancel={onClose} />;
}
