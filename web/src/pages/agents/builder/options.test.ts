import { expect, test } from "vitest";
import { noOptions, toRequest } from "./options";

test("what is left empty is not sent, and no retries is not empty", () => {
  expect(toRequest({ ...noOptions, check: " " })).toEqual({});
  expect(toRequest({ ...noOptions, waitsForQuota: true })).toEqual({ on_quota: "wait" });
  expect(toRequest({ ...noOptions, check: "make test", checkRetries: "0" })).toEqual({ check: "make test", check_retries: 0 });
});

test("lists are for a best-of run alone, and keep their empty items", () => {
  const options = { ...noOptions, harnesses: "claude, codex ", models: "opus, " };
  expect(toRequest({ ...options, bestOf: "1" })).toEqual({});
  expect(toRequest({ ...options, bestOf: "2" })).toEqual({ best_of: 2, harness: "claude,codex", model: "opus," });
});

test("no check turns off that of the settings too", () => {
  expect(toRequest({ ...noOptions, unchecked: true, check: "make test", checkRetries: "1" })).toEqual({ check: "" });
});
