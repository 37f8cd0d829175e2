import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Link } from "wouter";
import { Button } from "../../../ui";
import type { Agent, Catalog } from "../catalog";
import { DraftForm } from "../draft/DraftForm";
import { useDraft } from "../draft/useDraft";
import { AgentFields, type GroupProps, ModelFields, RecursionFields, ToolFields } from "../fields/groups";
import { usePaths } from "../paths";
import type { Part } from "./graph";

const groups: Partial<Record<string, (props: GroupProps) => ReactNode>> = {
  agent: AgentFields,
  model: ModelFields,
  tools: ToolFields,
  recursion: RecursionFields,
};

/** Edits one part. It takes the focus, and gives it back when it closes. */
export function PartPanel({ part, agent, catalog, onClose }: { part: Part; agent: Agent; catalog: Catalog; onClose: () => void }) {
  const draft = useDraft(catalog.agents.find(({ name }) => name === part.agent) ?? agent);
  const Fields = groups[part.id] ?? WorkerFields;
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    panel.current?.focus({ preventScroll: true });
    return () => {
      if (document.activeElement === document.body) opener?.focus({ preventScroll: true });
    };
  }, []);

  return (
    <section
      ref={panel}
      role="dialog"
      aria-label={part.title}
      tabIndex={-1}
      onKeyDown={(event) => {
        if (event.key === "Escape") onClose();
      }}
      className="z-10 flex w-88 max-w-full shrink-0 flex-col border-l bg-raised transition-[translate] outline-none max-lg:absolute max-lg:inset-y-0 max-lg:right-0 max-sm:w-full max-sm:border-l-0 starting:translate-x-8"
    >
      <div className="flex items-center gap-2 border-b py-2 pr-2 pl-4">
        <part.icon size={14} className="shrink-0 text-muted" />
        <h2 className="min-w-0 flex-1 truncate font-medium">{part.title}</h2>
        <Button variant="ghost" harmless icon={X} aria-label="Close" onClick={onClose} />
      </div>
      <DraftForm draft={draft}>
        <Fields draft={draft} catalog={catalog} />
      </DraftForm>
    </section>
  );
}

function WorkerFields(props: GroupProps) {
  const { name } = props.draft.agent;
  return (
    <>
      <p className="text-muted">
        These change{" "}
        <Link href={usePaths().agent(name)} className="text-ink underline underline-offset-2">
          {name}
        </Link>{" "}
        for all that start it.
      </p>
      <ModelFields {...props} />
      <ToolFields {...props} />
    </>
  );
}
