import { dayKey, hourKey, startOfDay } from "../../lib/time";

export const periods = ["7 days", "today", "30 days", "90 days", "all"] as const;

type Period = (typeof periods)[number];

const days: Record<Period, number | undefined> = { today: 1, "7 days": 7, "30 days": 30, "90 days": 90, all: undefined };

/** The periods from the shortest to the longest. */
export const periodsInOrder = Object.keys(days) as Period[];

/** When a period starts. All time has no start. */
export function startOf(period: Period, now: number): string | undefined {
  const length = days[period];
  return length ? startOfDay(now, length - 1).toISOString() : undefined;
}

const maxDayColumns = 120;

/**
 * The keys of a chart's columns, the empty ones too: hours, days or, over a long time, months.
 * A report's row belongs to the column whose key starts its own.
 */
export function columnKeys(period: Period, reported: readonly string[], now: number): string[] {
  const today = startOfDay(now);
  if (period === "today") return Array.from({ length: 24 }, (_, hour) => hourKey(today, hour));
  const first = startOf(period, now) ?? `${reported.at(0) ?? dayKey(today)}T00:00`;
  const keys = new Set(reported);
  for (const day = new Date(first); day <= today; day.setDate(day.getDate() + 1)) keys.add(dayKey(day));
  const sorted = [...keys].sort();
  return sorted.length <= maxDayColumns ? sorted : [...new Set(sorted.map((key) => key.slice(0, "2000-01".length)))];
}
