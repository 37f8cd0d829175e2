import type { Quota } from "../api/types";
import { formatDuration } from "../lib/time";

const hour = 60;
const day = 24 * hour;

/** Names a window within its harness: 5h, 7d, 7d opus. */
function windowName({ window_minutes: minutes, name }: Quota): string {
  if (minutes === 0) return "";
  const length = minutes % day === 0 ? `${minutes / day}d` : minutes % hour === 0 ? `${minutes / hour}h` : `${minutes}m`;
  return name ? `${length} ${name}` : length;
}

/** Whose quota it is: claude, or claude@box for that of a host. */
export const subscription = ({ harness, host }: Quota) => (host ? `${harness}@${host}` : harness);

export const quotaName = (quota: Quota) => `${subscription(quota)} ${windowName(quota)}`.trim();

/** The percentage that is used. It is unknown without a reading, and from the reset on. */
export const usedAt = ({ used_percent, resets_at }: Quota, now: number) =>
  used_percent !== null && resets_at !== null && now < Date.parse(resets_at) ? used_percent : undefined;

/** The time until some moment, to the minute: in 25m, in 1h 50m. */
export function within(time: string, now: number): string {
  const left = Date.parse(time) - now;
  return left < 60_000 ? "within a minute" : `in ${formatDuration(left).replace(/ \d+s$/, "")}`;
}

/** Whether a window lasts until its reset, or why that is not known. */
export function outlook(quota: Quota, now: number): string {
  const used = usedAt(quota, now);
  if (used === undefined) return quota.seen_at ? "it has reset since the last reading" : "no reading";
  if (used >= 100) return "used up";
  if (quota.lasts_until_reset) return "lasts until the reset at this rate";
  return quota.runs_out_at ? `runs out ${within(quota.runs_out_at, now)} at this rate` : "too few readings for a rate";
}
