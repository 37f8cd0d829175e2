import { expect, test } from "vitest";
import { edited } from "./limits";

test("edits change what they name, and keep the rest", () => {
  const saved = { max_tokens: 5, max_depth: 1, max_repeats: 9, action: "stop" } as const;
  expect(edited(saved, { max_tokens: " 1.1M ", max_cost: "$2.50", max_subagents: "1,000", max_depth: "" })).toEqual({
    max_tokens: 1_100_000,
    max_cost: 2.5,
    max_subagents: 1000,
    max_repeats: 9,
    action: "stop",
  });
  expect(edited({ action: "stop" }, { action: "" })).toEqual({});
});

test.each(["0", "-1", "1.5", "200.000", "1,5", "0x10", "$5", "many", "9".repeat(400)])("%s is no count", (typed) => {
  expect(() => edited({}, { max_tokens: typed })).toThrow(/whole number/);
});

test("a quota is a percentage", () => {
  expect(edited({}, { max_quota: "90%" })).toEqual({ max_quota: 90 });
  expect(() => edited({}, { max_quota: "101" })).toThrow(/percentage/);
});
