import type { Usage } from "../api/types";
import { caveats, cost, count, estimateNote, isUnknown } from "../lib/figures";

const rows: [string, (usage: Usage) => string][] = [
  ["Input", (usage) => count(usage.input)],
  ["Output", (usage) => count(usage.output)],
  ["Cache write", (usage) => count(usage.cache_write)],
  ["Cache read", (usage) => count(usage.cache_read)],
  ["Model calls", (usage) => count(usage.calls)],
  ["Cost", cost],
];

/** Usages in full, side by side. The last is the widest, and the one whose caveats are shown. */
export function UsageTable({ columns }: { columns: Record<string, Usage> }) {
  const entries = Object.entries(columns);
  const caveat = Object.values(columns).map(caveats).at(-1);
  const estimate = Object.values(columns).map(estimateNote).at(-1);
  return (
    <div className="max-w-sm space-y-2 text-xs">
      <table className="w-full">
        <thead className="text-muted">
          <tr>
            <td />
            {entries.map(([name]) => (
              <th key={name} scope="col" className="pb-1 pl-2 text-right font-normal">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([label, figure]) => (
            <tr key={label}>
              <th scope="row" className="py-1 text-left font-normal text-muted">
                {label}
              </th>
              {entries.map(([name, usage]) => (
                <td key={name} className="figure pl-2 text-right">
                  {isUnknown(usage) ? "?" : figure(usage)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {estimate && <p className="text-muted">{estimate}</p>}
      {caveat && <p className="text-warn first-letter:uppercase">{caveat}</p>}
    </div>
  );
}
