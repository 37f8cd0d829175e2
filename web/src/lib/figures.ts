import type { Usage } from "../api/types";

const full = new Intl.NumberFormat("en-US");
const cents = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

/** 1,234,567 */
export const count = (n: number) => full.format(n);

/** 1 task, 2 tasks */
export const plural = (n: number, noun: string) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** 950, 12.3k, 200k, 1.2M */
export function compact(n: number): string {
  let unit = "";
  for (const next of ["k", "M", "B", "T"]) {
    if (n < 999.5) break;
    [n, unit] = [n / 1000, next];
  }
  return `${Number(n.toFixed(n >= 99.95 ? 0 : 1))}${unit}`;
}

/** To the cent or, below ten cents, to a hundredth of one. */
export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.00005) return "<$0.0001";
  if (amount < 0.1 && Math.round(amount * 1e9) % 1e7 !== 0) return `$${amount.toFixed(4)}`;
  return cents.format(amount);
}

/** The tokens that count toward a limit: all but cache reads. */
export const counted = (usage: Usage) => usage.input + usage.cache_write + usage.output;

/** A plus marks a lower bound. */
export const tokens = (usage: Usage) => compact(counted(usage)) + (usage.partial_calls > 0 ? "+" : "");

/** A plus marks an amount that leaves something out. */
export function cost(usage: Usage): string {
  if (usage.unpriced_calls > 0 && usage.unpriced_calls === usage.calls) return "unpriced";
  return dollars(usage.cost_usd) + (usage.unpriced_calls + usage.partial_calls > 0 ? "+" : "");
}

/** Why a usage falls short of the truth, or "". */
export function doubts(usage: Usage): string {
  return [
    usage.unpriced_calls > 0 && `${plural(usage.unpriced_calls, "call")} unpriced`,
    usage.partial_calls > 0 && `lower bound: ${plural(usage.partial_calls, "call")} not reported in full`,
  ]
    .filter(Boolean)
    .join("; ");
}

export const breakdown = (usage: Usage) =>
  `${count(usage.input)} input · ${count(usage.output)} output · ${count(usage.cache_write)} cache write · ${count(usage.cache_read)} cache read`;
