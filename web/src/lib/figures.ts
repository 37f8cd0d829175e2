import type { Schemas, Usage } from "../api/types";

const integerFormat = new Intl.NumberFormat("en-US");
const currencyFormat = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

/** 1,234,567 */
export const count = (n: number) => integerFormat.format(n);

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

/** It rounds down, so that only what is used up is 100%. */
export const percent = (n: number) => (n > 0 && n < 1 ? "<1%" : `${Math.floor(n)}%`);

/** To the cent or, below ten cents, to a hundredth of one. */
export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.00005) return "<$0.0001";
  if (amount < 0.1 && Math.round(amount * 1e9) % 1e7 !== 0) return `$${amount.toFixed(4)}`;
  return currencyFormat.format(amount);
}

export const noUsage: Usage = {
  input: 0,
  output: 0,
  cache_read: 0,
  cache_write: 0,
  calls: 0,
  cost_usd: 0,
  unpriced_calls: 0,
  partial_calls: 0,
  estimated_cost_usd: 0,
  estimated_calls: 0,
};

export function sumUsage(usages: readonly Usage[]): Usage {
  const sum = { ...noUsage };
  for (const figure of Object.keys(sum) as (keyof Usage)[]) sum[figure] = usages.reduce((total, usage) => total + usage[figure], 0);
  return sum;
}

/** The tokens that count toward a limit: all but cache reads. */
export const countedTokens = (usage: Usage) => usage.input + usage.cache_write + usage.output;

/** Whether there were calls, and nothing is known of any. */
export const isUnknown = (usage: Usage) => usage.partial_calls > 0 && usage.calls === 0 && countedTokens(usage) + usage.cache_read === 0;

/** A plus marks a lower bound. */
export function tokens(usage: Usage, mayLackHistory = false): string {
  if (isUnknown(usage)) return "?";
  return compact(countedTokens(usage)) + (mayLackHistory || usage.partial_calls > 0 ? "+" : "");
}

export const calls = (usage: Usage, mayLackHistory = false) => (isUnknown(usage) ? "?" : count(usage.calls) + (mayLackHistory ? "+" : ""));

/** 2.5M tok/min · 4 subagents, less what is zero. */
export const pace = ({ tokens_per_minute = 0, live_subagents = 0 }: Partial<Schemas["Pace"]> = {}) =>
  [tokens_per_minute && `${compact(tokens_per_minute)} tok/min`, live_subagents && plural(live_subagents, "subagent")].filter(Boolean).join(" · ");

/** The cost with its estimated part. Charts, rankings and limits go by it. */
export const spent = (usage: Usage) => usage.cost_usd + usage.estimated_cost_usd;

const isEstimated = (usage: Usage) => usage.estimated_calls > 0;

/** A tilde marks a figure that has an estimated part. */
export const estimateMark = (estimated: boolean) => (estimated ? "~" : "");

/** The calls that have neither a price nor an estimate. */
export const uncosted = (usage: Usage) => usage.unpriced_calls - usage.estimated_calls;

const isUnpriced = (usage: Usage) => uncosted(usage) > 0 && spent(usage) === 0;

/** A plus marks an amount that leaves something out, as does any that may lack history. */
export function cost(usage: Usage, mayLackHistory = false): string {
  if (isUnpriced(usage)) return "unpriced";
  if (isUnknown(usage)) return "unknown";
  const isLowerBound = mayLackHistory || uncosted(usage) + usage.partial_calls > 0;
  return estimateMark(isEstimated(usage)) + dollars(spent(usage)) + (isLowerBound ? "+" : "");
}

/** What the tilde before a cost means, or "". */
export function estimateNote(usage: Usage): string {
  if (!isEstimated(usage)) return "";
  return `~${dollars(usage.estimated_cost_usd)} for ${plural(usage.estimated_calls, "call")} is estimated from a related model's price.`;
}

const losses = {
  damaged: "damaged entries",
  unknown_layout: "a layout that covey does not know",
  unreadable: "data that covey cannot open",
};

/** Why totals are a lower bound. */
export function unreadNote(unread: readonly Schemas["Unread"][]): string {
  const causes = unread.map(({ harness, loss, sources }) => `${harness}'s history has ${losses[loss]} in ${plural(sources, "source")}`);
  return `Totals are a lower bound: ${causes.join("; ")}. Run "covey doctor".`;
}

/** Why a usage falls short of the truth, beyond what its cost says, or "". */
export function caveats(usage: Usage): string {
  if (isUnknown(usage)) return "the harness has reported no usage";
  return [
    uncosted(usage) > 0 && !isUnpriced(usage) && `${plural(uncosted(usage), "call")} unpriced`,
    usage.partial_calls > 0 && `lower bound: ${plural(usage.partial_calls, "call")} not reported in full`,
  ]
    .filter(Boolean)
    .join("; ");
}

export function breakdown(usage: Usage): string {
  if (isUnknown(usage)) return "Not reported";
  return `${count(usage.input)} input · ${count(usage.output)} output · ${count(usage.cache_write)} cache write · ${count(usage.cache_read)} cache read`;
}
