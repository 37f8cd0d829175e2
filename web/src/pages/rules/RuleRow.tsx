import type { ReactNode } from "react";
import { useAction } from "../../api/queries";
import type { Rule } from "../../api/types";
import { useKept } from "../../lib/kept";
import { Badge, Button, ConfirmButton, ErrorNote } from "../../ui";
import { editRules, formKey } from "./edit";
import { RuleForm } from "./RuleForm";

export function RuleRow({ rule, children }: { rule: Rule; children?: ReactNode }) {
  return (
    <div className="flex min-h-12 flex-wrap items-center gap-x-3 gap-y-1 px-4 py-2">
      <span className={`w-10 font-medium ${rule.ignored ? "text-muted" : rule.decision === "deny" ? "text-bad" : "text-good"}`}>{rule.decision}</span>
      <Badge className="w-11 justify-center">{rule.tool}</Badge>
      <code className="text-xs wrap-anywhere">{rule.match}</code>
      {rule.watched && <Badge>watched sessions too</Badge>}
      {rule.ignored && <Badge tone="warn">ignored: not trusted</Badge>}
      {rule.message && <span className="text-soft wrap-anywhere">{rule.message}</span>}
      <div className="ml-auto flex flex-wrap items-center gap-2">{children}</div>
    </div>
  );
}

/** One of the user's own rules. */
export function EditableRule({ rule }: { rule: Rule }) {
  const [isEditing, setEditing] = useKept(formKey(rule), false);
  if (isEditing) return <RuleForm rule={rule} onClose={() => setEditing(false)} />;
  return (
    <RuleRow rule={rule}>
      <Button variant="ghost" harmless onClick={() => setEditing(true)}>
        Change
      </Button>
      <RemoveRule rule={rule} />
    </RuleRow>
  );
}

export function RemoveRule({ rule }: { rule: Rule }) {
  const removing = useAction(editRules);
  return (
    <>
      <ErrorNote error={removing.error} />
      <ConfirmButton variant="ghost" question="Remove this rule?" busy={removing.isPending} onConfirm={() => removing.mutate({ remove: rule })}>
        Remove
      </ConfirmButton>
    </>
  );
}
