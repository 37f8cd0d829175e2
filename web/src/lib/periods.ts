import { dayKey, hourKey, startOfDay } from "./time";

export const periods = ["7 days", "today", "yesterday", "30 days", "90 days", "all"] as const;

export type Period = (typeof periods)[number];

const daysBack: Record<Period, number | undefined> = { today: 0, yesterday: 1, "7 days": 6, "30 days": 29, "90 days": 89, all: undefined };

/** The periods by their start, the latest first. */
export const periodsInOrder = Object.keys(daysBack) as Period[];

/** When a period starts. All time has no start. */
export function startOf(period: Period, now: number): string | undefined {
  const back = daysBack[period];
  return back === undefined ? undefined : startOfDay(now, back).toISOString();
}

/** When a period ends. All but yesterday go on. */
export const endOf = (period: Period, now: number) => (period === "yesterday" ? startOfDay(now).toISOString() : undefined);

export const isOneDay = (period: Period) => period === "today" || period === "yesterday";

/** The choices of a filter that has a start and no end. */
export const sinceOptions = periodsInOrder
  .filter((period) => period !== "all")
  .map((value) => ({ value, label: value === "yesterday" ? "since yesterday" : value }));

/** The start of the period that such a filter names, if it names one. */
export const startOfChoice = (choice: string, now: number) => startOf(periods.find((period) => period === choice) ?? "all", now);

const maxDayColumns = 120;

/**
 * The keys of a chart's columns, the empty ones too: hours, days or, over a long time, months.
 * A report's row belongs to the column whose key starts its own.
 */
export function columnKeys(period: Period, reported: readonly string[], now: number): string[] {
  const today = startOfDay(now);
  if (isOneDay(period)) return Array.from({ length: 24 }, (_, hour) => hourKey(startOfDay(now, daysBack[period]), hour));
  const first = startOf(period, now) ?? `${reported.at(0) ?? dayKey(today)}T00:00`;
  const keys = new Set(reported);
  for (const day = new Date(first); day <= today; day.setDate(day.getDate() + 1)) keys.add(dayKey(day));
  const sorted = [...keys].sort();
  return sorted.length <= maxDayColumns ? sorted : [...new Set(sorted.map((key) => key.slice(0, "2000-01".length)))];
}
