import type { Schemas, Usage } from "../../api/types";
import { compact, cost, countedTokens, dollars, spent, sumUsage, tokens, uncosted } from "../../lib/figures";

/** `label` has the marks that a bare number lacks, and `isUnknown` says that some calls add nothing to it. */
export const measures = {
  cost: { of: spent, format: dollars, label: cost, isUnknown: (usage: Usage) => uncosted(usage) > 0 },
  tokens: { of: countedTokens, format: compact, label: tokens, isUnknown: () => false },
};

export type Measure = (typeof measures)[keyof typeof measures];

const palette = ["accent", "info", "good", "violet", "yellow"];

/** The largest few have a colour each, and the rest share one. */
export const colorAt = (rank: number) => `var(--color-${palette[rank] ?? "rest"})`;

export interface Column {
  key: string;
  total: Usage;
  /** By rank, with all that lack a colour of their own summed in the last. */
  parts: Usage[];
}

/** Sums a split report into columns. `ranked` lists the splits, the largest first. */
export function stack(rows: readonly Schemas["UsageRow"][], keys: readonly string[], ranked: readonly string[]): Column[] {
  const last = Math.min(ranked.length, palette.length);
  const rankOf = ({ split = "" }) => (ranked.includes(split) ? Math.min(ranked.indexOf(split), last) : last);
  return keys.map((key) => {
    const own = rows.filter((row) => row.key.startsWith(key));
    return { key, total: sumUsage(own), parts: Array.from({ length: last + 1 }, (_, rank) => sumUsage(own.filter((row) => rankOf(row) === rank))) };
  });
}

export const nameAt = (rank: number, names: readonly string[]) => (rank < palette.length ? names[rank] : undefined) ?? "others";

/** The round number at the top of an axis that holds a value. */
export function axisTop(value: number): number {
  if (value <= 0) return 1;
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * ([1, 2, 3, 4, 6, 8].find((factor) => factor * magnitude >= value) ?? 10);
}
