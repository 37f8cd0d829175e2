import { useBounds } from "../api/queries";
import { useValidity } from "../lib/invalid";
import { isDate, type Period, presets } from "../lib/periods";
import { dayKey } from "../lib/time";
import { useFilter, useParam } from "../lib/url";

type PeriodName = keyof typeof presets | "dates";

export const periodNames = [...Object.keys(presets), "dates"] as PeriodName[];

function useDate(name: string, earliest = ""): [string, (date: string) => void] {
  const [value, set] = useParam(name);
  const isValid = isDate(value) && value >= earliest;
  useValidity(isValid, { name, value, expected: earliest ? `a date from ${earliest} on` : "a date such as 2026-03-01" });
  return [isValid ? value : "", set];
}

/** The period in the URL: a preset under `param`, or the days `from` and `to`. A choice is always written, since other views share it. */
export function usePeriod(fallback: PeriodName, param = "period") {
  const [chosen, setName] = useFilter(param, periodNames);
  const [from, setFrom] = useDate("from");
  const [to, setTo] = useDate("to", from);
  const name = from || to ? "dates" : chosen || fallback;
  const period: Period = name === "dates" ? { since: from || undefined, until: to || undefined } : presets[name];
  const bounds = useBounds(period);
  const choose = (next: string) => {
    // Dates start as those in view.
    const { since, until } = bounds.data ?? {};
    setName(next);
    setFrom(next === "dates" && since ? dayKey(new Date(since)) : "");
    setTo(next === "dates" ? dayKey(new Date(until ? Date.parse(until) - 1 : Date.now())) : "");
  };
  return { name, period, bounds, from, to, choose, setFrom, setTo };
}

export type PeriodChoice = ReturnType<typeof usePeriod>;
