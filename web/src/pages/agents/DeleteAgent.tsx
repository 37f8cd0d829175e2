import { Trash2, Undo2 } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, unwrap } from "../../api/client";
import { useAction } from "../../api/queries";
import { Button, ErrorNote, Modal } from "../../ui";
import { type Agent, useProject } from "./catalog";
import { draftKey, setDraft } from "./draft/store";
import { usePaths } from "./paths";
import { References, useReferences } from "./References";

/** Removes an agent's entry from its covey.json. An agent that exists without the entry is reset. */
export function DeleteAgent({ agent, compact = false }: { agent: Agent; compact?: boolean }) {
  const { name, version, overrides } = agent;
  const [isAsking, setAsking] = useState(false);
  const [, navigate] = useLocation();
  const project = useProject();
  const paths = usePaths();
  const references = useReferences(name, isAsking && !overrides);
  const remove = useAction(async () => {
    await unwrap(api.DELETE("/api/v1/agents/{name}", { params: { path: { name }, query: { project, version } } }));
    setDraft(draftKey(project, name), {});
    setAsking(false);
    if (!overrides) navigate(paths.list, { replace: true });
  });
  if (!agent.removable || !agent.editable) return null;

  const verb = overrides ? "Reset" : "Delete";
  const ask = () => {
    remove.reset();
    setAsking(true);
  };
  return (
    <>
      <Button variant="ghost" icon={overrides ? Undo2 : Trash2} aria-label={`${verb} ${name}`} title={`${verb} ${name}`} aria-haspopup="dialog" onClick={ask}>
        {!compact && verb}
      </Button>
      {isAsking && (
        <Modal
          title={`${verb} ${name}?`}
          onSubmit={remove.mutate}
          onClose={() => setAsking(false)}
          action={
            <Button type="submit" variant="danger" disabled={references.isLoading} busy={remove.isPending}>
              {verb}
            </Button>
          }
        >
          <p className="text-soft">
            This removes its entry from <code className="text-xs text-ink wrap-anywhere">{agent.file}</code>.{" "}
            {overrides && "It goes back to its original definition. "}Its runs are kept.
          </p>
          <References query={references}>These settings use “{name}”. A workflow or a delegation that needs it will fail.</References>
          <ErrorNote error={remove.error} />
        </Modal>
      )}
    </>
  );
}
