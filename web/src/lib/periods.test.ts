import { expect, test } from "vitest";
import { columnKeys, endOf, startOf, startOfChoice } from "./periods";

const now = new Date(2026, 2, 1, 15).getTime();
const midnight = (month: number, day: number) => new Date(2026, month - 1, day).toISOString();

test("yesterday is one whole day, by the hour", () => {
  expect([startOf("yesterday", now), endOf("yesterday", now), endOf("today", now)]).toEqual([midnight(2, 28), midnight(3, 1), undefined]);
  const keys = columnKeys("yesterday", [], now);
  expect([keys.length, keys[0], keys.at(-1)]).toEqual([24, "2026-02-28 00:00", "2026-02-28 23:00"]);
});

test("a filter's unknown period sets no bound", () => {
  expect(["7 days", "", "soon"].map((choice) => startOfChoice(choice, now))).toEqual([midnight(2, 23), undefined, undefined]);
});
