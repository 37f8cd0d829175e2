import { useState } from "react";
import { describeBounds, isDate } from "../lib/periods";
import { Filter } from "../ui";
import { type PeriodChoice, periodNames } from "./usePeriod";

const labels: Partial<Record<string, string>> = { today: "Today", yesterday: "Yesterday", dates: "Pick dates…" };

const options = periodNames.filter((name) => name !== "all").map((value) => ({ value, label: labels[value] ?? `Last ${value}` }));

/** Chooses a period, and shows its dates. */
export function PeriodFilter({ choice: { name, bounds, from, to, choose, setFrom, setTo } }: { choice: PeriodChoice }) {
  return (
    <>
      <Filter label="Time" all="All time" options={options} value={name === "all" ? "" : name} onChange={(value) => choose(value || "all")} />
      {name === "dates" ? (
        <span className="flex items-center gap-2 text-muted max-sm:w-full">
          <DateBox label="From" value={from} onChange={setFrom} />
          to
          <DateBox label="To" value={to} onChange={setTo} />
        </span>
      ) : (
        name !== "all" && <span className="figure self-center text-muted">{bounds.data && describeBounds(bounds.data)}</span>
      )}
    </>
  );
}

/** Keeps a year that is half typed to itself. */
function DateBox({ label, value, onChange }: { label: string; value: string; onChange: (date: string) => void }) {
  const [draft, setDraft] = useState<string>();
  return (
    <input
      type="date"
      aria-label={label}
      value={draft ?? value}
      onChange={({ target: { value: date } }) => {
        setDraft(date);
        if (date === "" || isDate(date)) onChange(date);
      }}
      onBlur={() => setDraft(undefined)}
      className="control h-8"
    />
  );
}
