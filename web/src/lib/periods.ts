// A period is named here in the words of `covey usage`. Only the daemon says which times those stand for.
import type { Schemas } from "../api/types";
import { shellWord } from "./shell";
import { dateTime, dayKey, hourKey, startOfDay, zone } from "./time";

/** The values of `--since` and `--until`. */
export interface Period {
  since?: string;
  until?: string;
}

/** The times that a period stands for. */
export type Bounds = Schemas["Period"];

export const presets = {
  today: { since: "today" },
  yesterday: { since: "yesterday", until: "yesterday" },
  "7 days": { since: "7d" },
  "30 days": { since: "30d" },
  "90 days": { since: "90d" },
  all: {},
} satisfies Record<string, Period>;

/** What a query needs besides, if it has a period. */
export const zoneFor = ({ since, until }: Period) => (since || until ? { zone } : {});

export const isOneDay = ({ since, until }: Period) => since === "today" || (since !== undefined && since === until);

/** Whether a text is a date such as 2026-03-01. */
export const isDate = (text: string) => /^(19|2\d)\d\d-\d\d-\d\d$/.test(text) && dayKey(new Date(`${text}T12:00`)) === text;

/** 2026-03-01 14:00 to now */
export function describeBounds({ since, until }: Bounds): string {
  const minute = (time: string) => dateTime(time).slice(0, -":00".length);
  if (!since) return until ? `Up to ${minute(until)}` : "All time";
  return `${minute(since)} to ${until ? minute(until) : "now"}`;
}

/** The command that gives the same figures. */
export function usageCommand(flags: Period & { by: string; project: string; host?: string }): string {
  const given = Object.entries<string>({ ...flags }).filter(([, value]) => value);
  return ["covey usage", ...given.map(([flag, value]) => `--${flag} ${shellWord(value)}`)].join(" ");
}

const maxDayColumns = 120;
const dayMs = 86_400_000;

/** The keys of a chart's columns for one day. */
export const hourKeys = (day: string) => Array.from({ length: 24 }, (_, hour) => hourKey(new Date(day), hour));

/**
 * The keys of a chart's columns, the empty ones too: days or, over a long time, months from the first that has a call.
 * A report's row belongs to the column whose key starts its own.
 */
export function dayKeys({ since, until }: Bounds, reported: readonly string[], now: number): string[] {
  const last = until ? Math.min(Date.parse(until) - 1, now) : now;
  const isShort = since !== undefined && last - Date.parse(since) < maxDayColumns * dayMs;
  const first = Date.parse(isShort ? since : `${reported.at(0) ?? dayKey(new Date(last))}T00:00`);
  const keys = new Set(reported);
  for (const day = startOfDay(first); day.getTime() <= last; day.setDate(day.getDate() + 1)) keys.add(dayKey(day));
  const sorted = [...keys].sort();
  return sorted.length <= maxDayColumns ? sorted : [...new Set(sorted.map((key) => key.slice(0, "2000-01".length)))];
}
