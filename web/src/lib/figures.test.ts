import { expect, test } from "vitest";
import { caveats, compact, cost, dollars, estimateNote, tokens } from "./figures";

const usage = { input: 900, output: 80, cache_write: 20, cache_read: 50_000, calls: 3, cost_usd: 1.5, unpriced_calls: 0, partial_calls: 0, estimated_calls: 0, estimated_cost_usd: 0 };

test("a count takes five characters at most", () => {
  expect([0, 950, 999, 12_345, 99_960, 999_600, 1_234_567].map(compact)).toEqual(["0", "950", "999", "12.3k", "100k", "1M", "1.2M"]);
});

test("a small amount keeps its digits", () => {
  expect([0, 0.00001, 0.0012, 0.0123, 0.07, 1234.5].map(dollars)).toEqual(["$0.00", "<$0.0001", "$0.0012", "$0.0123", "$0.07", "$1,234.50"]);
});

test("a total says what it leaves out", () => {
  const say = (changes: object) => [tokens, cost, caveats].map((figure) => figure({ ...usage, ...changes }));
  expect(say({})).toEqual(["1k", "$1.50", ""]);
  expect(say({ unpriced_calls: 1 })).toEqual(["1k", "$1.50+", "1 call unpriced"]);
  expect(say({ unpriced_calls: 3, cost_usd: 0 })).toEqual(["1k", "unpriced", ""]);
  expect(say({ partial_calls: 2 })).toEqual(["1k+", "$1.50+", "lower bound: 2 calls not reported in full"]);
});

test("an estimate is added, marked, and no lower bound", () => {
  const estimated = { ...usage, unpriced_calls: 2, estimated_calls: 2, estimated_cost_usd: 1 };
  expect([cost(estimated), caveats(estimated)]).toEqual(["~$2.50", ""]);
  expect(estimateNote(estimated)).toContain("$1.00 for 2 calls");
  const mixed = { ...estimated, cost_usd: 0, unpriced_calls: 3 };
  expect([cost(mixed), caveats(mixed)]).toEqual(["~$1.00+", "1 call unpriced"]);
});

test("unread history makes a lower bound", () => {
  expect([tokens(usage, true), cost(usage, true)]).toEqual(["1k+", "$1.50+"]);
});
