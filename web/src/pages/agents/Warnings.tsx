import { TriangleAlert } from "lucide-react";

export function Warnings({ warnings }: { warnings: readonly string[] }) {
  if (warnings.length === 0) return null;
  return (
    <ul aria-label="Warnings" className="mb-6 space-y-1.5 rounded-xl border border-amber/35 bg-amber/8 px-4 py-3 text-warn">
      {[...new Set(warnings)].map((warning) => (
        <li key={warning} className="flex gap-2.5 wrap-anywhere">
          <TriangleAlert size={14} className="mt-0.75 shrink-0" />
          {warning}
        </li>
      ))}
    </ul>
  );
}
