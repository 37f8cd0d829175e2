import type { Schemas } from "../../api/types";
import { calls } from "../../lib/figures";
import { Cost, Tokens } from "../../ui";
import { colorAt } from "./series";

/** The sums of a chart's series, in the order of their colours. */
export function Legend({ heading, rows, nameOf }: { heading: string; rows: Schemas["UsageRow"][]; nameOf: (key: string) => string }) {
  return (
    <div role="group" aria-label={`Sums by ${heading}`} tabIndex={0} className="max-h-72 overflow-y-auto border-t px-4 pb-2">
      <table className="w-full table-fixed text-right">
        <thead className="text-xs text-muted">
          <tr className="h-9 *:font-normal">
            <th className="text-left capitalize">{heading}</th>
            <th className="w-16 sm:w-28">Calls</th>
            <th className="w-16 sm:w-28">Tokens</th>
            <th className="w-20 sm:w-28">Cost</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row, rank) => (
            <tr key={row.key} className="h-7.5">
              <td title={row.key} className="truncate text-left">
                <span className="mr-2.5 inline-block size-2 rounded-xs" style={{ background: colorAt(rank) }} />
                {nameOf(row.key)}
              </td>
              <td className="figure text-soft">{calls(row)}</td>
              <td className="figure text-soft">
                <Tokens usage={row} />
              </td>
              <td className="figure">
                <Cost usage={row} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
