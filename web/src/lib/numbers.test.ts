import { expect, test } from "vitest";
import { parseCount, parseDollars } from "./numbers";

test.each([
  ["20000", 20_000, 20_000],
  [" 20,000 ", 20_000, 20_000],
  ["20 000", 20_000, 20_000],
  ["20\u202f000", 20_000, 20_000],
  ["20k", 20_000, 20_000],
  ["1.5m", 1_500_000, 1_500_000],
  ["1,5 M", 1_500_000, 1_500_000],
  ["0,5", NaN, 0.5],
  ["0,500", NaN, 0.5],
  ["20,00", NaN, 20],
  ["$2.50", NaN, 2.5],
  ["1.125", NaN, 1.125],
  ["1,234.50", NaN, 1234.5],
  ...["20.000", "1.500", "1.000.000", "1.234,50", "20,0000", "1,00,000", "2 0", "0x10", "-1", "0", "", "k", "e3", "9".repeat(400)].map(
    (typed): [string, number, number] => [typed, NaN, NaN],
  ),
])("%j is the count %d, and %d dollars", (typed, count, dollars) => {
  expect([parseCount(typed), parseDollars(typed)]).toEqual([count, dollars]);
});

test("a count may be allowed to be zero, and blank is not zero", () => {
  expect([parseCount("0", 0), parseCount(" ", 0)]).toEqual([0, NaN]);
});
