import { expect, test } from "vitest";
import { columnKeys } from "../../lib/periods";
import { measures, stack } from "./series";

const now = new Date(2026, 2, 3, 12).getTime();

test("days without calls get a column", () => {
  expect(columnKeys("all", ["2026-02-28"], now)).toEqual(["2026-02-28", "2026-03-01", "2026-03-02", "2026-03-03"]);
  expect(columnKeys("7 days", [], now)).toHaveLength(7);
  expect(columnKeys("today", [], now).at(-1)).toBe("2026-03-03 23:00");
});

test("a long history is summed by month, and the small splits share a part", () => {
  const ranked = ["a", "b", "c", "d", "e", "f", "g"];
  const rows = ranked.map((split, i) => ({ key: `2025-10-0${i + 1}`, split, cost_usd: i === 1 ? 0 : 7 - i, estimated_cost_usd: i === 1 ? 6 : 0, estimated_calls: i === 1 ? 1 : 0 }));
  const columns = stack(rows, columnKeys("all", ["2025-10-01"], now), ranked, measures.cost);
  expect(columns.map((column) => column.total)).toEqual([28, 0, 0, 0, 0, 0]);
  expect(columns[0]).toEqual({ key: "2025-10", total: 28, parts: [7, 6, 5, 4, 3, 3], estimated: [false, true, false, false, false, false] });
});
