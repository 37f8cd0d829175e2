import { GitBranch } from "lucide-react";

export function Branch({ name }: { name: string | undefined }) {
  if (!name) return null;
  return (
    <span title={name} className="flex min-w-0 items-center gap-1 text-muted">
      <GitBranch size={11} role="img" aria-label="Branch" className="shrink-0" />
      <span className="truncate">{name}</span>
    </span>
  );
}
