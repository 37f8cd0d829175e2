import { expect, test } from "vitest";
import { briefFill, compaction, fillInTokens } from "./context";

test("a fill says no more than is known", () => {
  const fills = [{ used: 84_000, size: 200_000 }, { used: 61_000 }, { used: 0, size: 200_000 }, undefined];
  expect(fills.map(briefFill)).toEqual(["42%", "61k", "", ""]);
  expect(fills.slice(0, 3).map(fillInTokens)).toEqual(["84k of 200k tokens", "61k tokens", "unknown until the next call"]);
});

test("a compaction has an age", () => {
  const now = Date.parse("2026-03-02T12:05:00Z");
  expect(compaction({ used: 0, compacted_at: "2026-03-02T12:00:00Z" }, now)).toBe("compacted 5m ago");
  expect(compaction({ used: 10 }, now)).toBe("");
});
