import type { Schemas } from "../../api/types";
import { compact, countedTokens, dollars, isEstimated, spent } from "../../lib/figures";

export const measures = {
  cost: { of: spent, format: dollars, isEstimated },
  tokens: { of: countedTokens, format: compact, isEstimated: () => false },
};

export type Measure = (typeof measures)[keyof typeof measures];

const palette = ["accent", "info", "good", "violet", "yellow"];

/** The largest few have a colour each, and the rest share one. */
export const colorAt = (rank: number) => `var(--color-${palette[rank] ?? "rest"})`;

export interface Column {
  key: string;
  total: number;
  /** By rank, with all that lack a colour of their own summed in the last. */
  parts: number[];
  /** Which of the parts have an estimate in them. */
  estimated: boolean[];
}

/** Sums a split report into columns. `ranked` lists the splits, the largest first. */
export function stack(
  rows: readonly Schemas["UsageRow"][],
  keys: readonly string[],
  ranked: readonly string[],
  measure: Measure,
): Column[] {
  const size = Math.min(ranked.length, palette.length) + 1;
  return keys.map((key) => {
    const column = { key, total: 0, parts: new Array<number>(size).fill(0), estimated: new Array<boolean>(size).fill(false) };
    for (const row of rows.filter((each) => each.key.startsWith(key))) {
      const rank = ranked.indexOf(row.split ?? "");
      const at = rank < 0 ? size - 1 : Math.min(rank, size - 1);
      column.parts[at] = (column.parts[at] ?? 0) + measure.of(row);
      column.estimated[at] ||= measure.isEstimated(row);
      column.total += measure.of(row);
    }
    return column;
  });
}

export const nameAt = (rank: number, names: readonly string[]) => (rank < palette.length ? names[rank] : undefined) ?? "others";

/** The round number at the top of an axis that holds a value. */
export function axisTop(value: number): number {
  if (value <= 0) return 1;
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * ([1, 2, 3, 4, 6, 8].find((factor) => factor * magnitude >= value) ?? 10);
}
