const pad = (n: number) => String(n).padStart(2, "0");

/** Milliseconds in their two largest units: 0.4s, 12s, 4m 02s, 3h 05m, 2d 4h. */
export function formatDuration(ms: number): string {
  if (ms < 9950) return `${(Math.max(ms, 0) / 1000).toFixed(1)}s`;
  const seconds = Math.max(Math.floor(ms / 1000), 10);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m ${pad(seconds % 60)}s`;
  if (hours < 24) return `${hours}h ${pad(minutes % 60)}m`;
  return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

/** Milliseconds in their largest unit: 6s, 4m, 12d. */
export const age = (ms: number) => (ms < 60_000 ? `${Math.floor(Math.max(ms, 0) / 1000)}s` : formatDuration(ms).replace(/ .*/, ""));

/** just now, 4m ago, 12d ago */
export const ago = (ms: number) => (ms < 60_000 ? "just now" : `${age(ms)} ago`);

const unitMs: Partial<Record<string, number>> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Reads a duration as the API writes it, such as 1h30m, in milliseconds. */
export function parseDuration(text: string): number {
  let ms = 0;
  for (const [, amount, unit = ""] of text.matchAll(/([\d.]+)([^\d.]+)/g)) ms += Number(amount) * (unitMs[unit] ?? 0);
  return ms;
}

export const dayKey = (date: Date) => `${date.getFullYear()}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`;

export const hourKey = (date: Date, hour: number) => `${dayKey(date)} ${pad(hour)}:00`;

export function timeOfDay(time: string | number): string {
  const date = new Date(time);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map(pad).join(":");
}

export const dateTime = (time: string | number) => `${dayKey(new Date(time))} ${timeOfDay(time)}`;

/** A time to come: at 17:00 or, after a day, on Mar 4 at 09:00. */
export function upcoming(time: string, now: number): string {
  const at = `at ${timeOfDay(time).slice(0, "00:00".length)}`;
  if (Date.parse(time) - now < 24 * 3_600_000) return at;
  return `on ${new Date(time).toLocaleDateString("en-US", { month: "short", day: "numeric" })} ${at}`;
}

export function startOfDay(time: number): Date {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate());
}

/** The browser's time zone, in which the daemon is to count days. */
export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
