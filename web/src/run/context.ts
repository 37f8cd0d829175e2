import type { Run } from "../api/types";
import { compact, percent } from "../lib/figures";
import { ago } from "../lib/time";

type Fill = Run["context"];

/** From 0 to 100, if both the fill and the window's size are known. */
export const percentFull = (fill: Fill) => (fill?.used && fill.size ? (100 * fill.used) / fill.size : undefined);

/** 42%, or 61k if the window's size is unknown, or "" if the fill is. */
export function briefFill(fill: Fill): string {
  const full = percentFull(fill);
  if (full !== undefined) return percent(full);
  return fill?.used ? compact(fill.used) : "";
}

/** 84k of 200k tokens */
export function fillInTokens(fill: Fill): string {
  if (!fill?.used) return "unknown until the next call";
  return `${compact(fill.used)}${fill.size ? ` of ${compact(fill.size)}` : ""} tokens`;
}

/** compacted 5m ago, or "" */
export const compaction = (fill: Fill, now: number) => (fill?.compacted_at ? `compacted ${ago(now - Date.parse(fill.compacted_at))}` : "");
