import { useState } from "react";
import { cx } from "../../lib/cx";
import { axisTop, colorAt, type Column, type Measure, nameAt } from "./series";

interface Props {
  label: string;
  columns: readonly Column[];
  names: readonly string[];
  measure: Measure;
}

const shortKey = (key: string) => key.replace(/^\S+ /, "");

/** Stacked columns, with a question mark on those that have unpriced calls. The pointer and the arrow keys pick one to read. */
export function Chart({ label, columns, names, measure }: Props) {
  const [picked, setPicked] = useState<number>();
  const highest = Math.max(...columns.map(({ total }) => measure.of(total)));
  const top = axisTop(highest);
  const last = columns.length - 1;
  const column = picked === undefined ? undefined : columns[picked];
  const labelEvery = Math.ceil(columns.length / 7);
  return (
    <div className="flex gap-3 px-4 pt-6 pb-9">
      <div aria-hidden className="figure -my-2 flex flex-col justify-between text-right text-muted">
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{highest > 0 ? measure.format(value) : "–"}</span>
        ))}
      </div>
      <div
        role="group"
        aria-label={`${label}. The arrow keys read each column.`}
        tabIndex={0}
        className="relative flex h-52 min-w-0 flex-1 border-y outline-offset-4"
        onFocus={() => setPicked(picked ?? last)}
        onBlur={() => setPicked(undefined)}
        onPointerLeave={() => setPicked(undefined)}
        onKeyDown={({ key }) => {
          const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
          if (move) setPicked(Math.min(Math.max((picked ?? last) + move, 0), last));
        }}
      >
        <div className="absolute inset-x-0 top-1/2 border-t" />
        {columns.map(({ key, total, parts }, i) => (
          <div
            key={key}
            aria-hidden
            onPointerEnter={() => setPicked(i)}
            className={cx("relative flex min-w-0 flex-1 flex-col-reverse items-center", i === picked && "bg-card")}
          >
            {parts.map((part, rank) => (
              <div key={rank} className="w-[72%] max-w-14 shrink-0" style={{ height: `${(100 * measure.of(part)) / top}%`, background: colorAt(rank) }} />
            ))}
            {measure.isUnknown(total) && <span className="figure text-warn">?</span>}
            {i % labelEvery === 0 && (
              <span className={cx("figure absolute -bottom-6 text-muted", (i / labelEvery) % 3 !== 0 && "max-lg:hidden")}>
                {shortKey(key).replace(/^\d{4}-(?=..-)/, "")}
              </span>
            )}
          </div>
        ))}
        <div role="status" className={cx("pointer-events-none absolute top-2 z-10", (picked ?? 0) > last / 2 ? "left-2" : "right-2")}>
          {column && <Tooltip column={column} names={names} measure={measure} />}
        </div>
      </div>
    </div>
  );
}

function Tooltip({ column, names, measure }: Pick<Props, "names" | "measure"> & { column: Column }) {
  return (
    <div className="w-52 sm:w-72 space-y-1 rounded-lg border border-edge bg-raised p-2.5 text-xs shadow-xl">
      <p className="figure flex justify-between">
        {column.key} <span>{measure.label(column.total)}</span>
      </p>
      {column.parts.map(
        (part, rank) =>
          part.calls > 0 && (
            <p key={rank} className="flex items-center gap-2 text-soft">
              <span className="size-2 shrink-0 rounded-xs" style={{ background: colorAt(rank) }} />
              <span className="flex-1 truncate">{nameAt(rank, names)}</span>
              <span className="figure">{measure.label(part)}</span>
            </p>
          ),
      )}
    </div>
  );
}
