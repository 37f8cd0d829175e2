import { Link } from "wouter";
import { useProjectNames } from "../../api/projects";
import type { Schemas } from "../../api/types";
import { calls } from "../../lib/figures";
import { runPath } from "../../lib/runs";
import { Cost, Meter, Tokens, VirtualList } from "../../ui";
import type { Measure } from "./series";

type Row = Schemas["UsageRow"];

const columns = "grid grid-cols-[minmax(0,1fr)_3.5rem_4.5rem] items-center gap-x-3 px-4 sm:grid-cols-[minmax(0,1fr)_20%_4rem_5rem_6rem]";

/** A long history has thousands of sessions, which are slow to fetch at every change. */
export const maxRanked = 200;

const keyOf = (row: Row) => `${row.key}\0${row.project ?? ""}`;

/** Sessions or branches, the largest first. There are too many of them for a chart's colours. */
export function Ranking({ by, rows, measure }: { by: "session" | "branch"; rows: readonly Row[]; measure: Measure }) {
  const nameOf = useProjectNames(rows.map((row) => row.project ?? ""), { acrossHosts: true });
  const most = rows[0] ? measure.of(rows[0]) : 0;
  return (
    <>
      <div aria-hidden className={`${columns} h-8 border-b text-right text-xs text-muted`}>
        <span className="text-left">{by === "session" ? "Session, with its sub-tasks" : "Branch"}</span>
        <span className="max-sm:hidden" />
        <span className="max-sm:hidden">Calls</span>
        <span>Tokens</span>
        <span>Cost</span>
      </div>
      <VirtualList label={`Sums by ${by}`} items={rows} keyOf={keyOf} rowHeight={52}>
        {(row) => (
          <div className={`${columns} relative py-2 has-[a]:hover:bg-card`}>
            <div className="min-w-0">
              {by === "session" ? (
                <Link
                  href={runPath({ id: row.key })}
                  className="block truncate outline-none after:absolute after:inset-0 focus-visible:after:border-2 focus-visible:after:border-accent"
                >
                  {row.title || "(untitled)"}
                </Link>
              ) : (
                <p className="truncate">{row.key || "(no branch)"}</p>
              )}
              <p className="truncate text-xs text-muted">{nameOf(row.project ?? "")}</p>
            </div>
            <div className="max-sm:hidden">
              <Meter share={measure.of(row) / most} />
            </div>
            <span className="figure text-right text-soft max-sm:hidden">
              {calls(row)}
              <span className="sr-only"> calls</span>
            </span>
            <span className="figure text-right text-soft">
              <Tokens usage={row} />
              <span className="sr-only"> tokens</span>
            </span>
            <span className="figure text-right">
              <Cost usage={row} />
            </span>
          </div>
        )}
      </VirtualList>
      {rows.length === maxRanked && (
        <p className="border-t px-4 py-2 text-xs text-muted">Only the {maxRanked} dearest are listed. A project or a shorter period shows others.</p>
      )}
    </>
  );
}
