import { expect, test } from "vitest";
import { cost, noUsage } from "../../lib/figures";
import { stack } from "./series";

test("a month sums its days, and the small splits share a part", () => {
  const ranked = ["a", "b", "c", "d", "e", "f", "g"];
  const rows = ranked.map((split, i) => ({ ...noUsage, key: `2025-10-0${i + 1}`, split, calls: 1, cost_usd: 7 - i }));
  const [october, november] = stack(rows, ["2025-10", "2025-11"], ranked);
  expect([october?.total.cost_usd, november?.total.cost_usd]).toEqual([28, 0]);
  expect(october?.parts.map((part) => part.cost_usd)).toEqual([7, 6, 5, 4, 3, 3]);
});

test("a day of unpriced calls does not read as free", () => {
  const rows = [{ ...noUsage, key: "2025-10-01", split: "a", calls: 2, unpriced_calls: 2 }];
  expect(stack(rows, ["2025-10-01", "2025-10-02"], ["a"]).map(({ total }) => cost(total))).toEqual(["unpriced", "$0.00"]);
});
