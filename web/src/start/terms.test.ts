import { expect, test } from "vitest";
import { memberSpec } from "./draft";
import { checkTerms, limitTerms, noTerms, summarize, type Term, toRequest } from "./terms";

const all = Object.keys(noTerms) as Term[];

test("what is left empty is not sent, and no retries is not empty", () => {
  expect(toRequest({ ...noTerms, check: " ", best_of: "1" }, all)).toEqual({});
  expect(toRequest({ ...noTerms, check: "make test", check_retries: "0" }, all)).toEqual({ check: "make test", check_retries: 0 });
});

test("limits are read as people type them", () => {
  const terms = { ...noTerms, "limits.max_tokens": "20k", "limits.timeout": "1h 30m", "limits.max_cost": "$2.50" };
  expect(toRequest(terms, all)).toEqual({ limits: { max_tokens: 20_000, timeout: "1h30m", max_cost: 2.5 } });
  expect(summarize({ ...terms, best_of: "3", worktree: true }, all)).toBe("best of 3, 3 limits");
});

test.each([
  ["limits.max_tokens", "20.000"],
  ["limits.timeout", "10"],
  ["limits.timeout", "0s"],
  ["limits.max_cost", "0"],
])("%s refuses %s, at its field", (field, typed) => {
  expect(() => toRequest({ ...noTerms, [field]: typed }, all)).toThrow(expect.objectContaining({ field }));
});

test("a term that is not offered, or is overruled, is neither sent nor refused", () => {
  expect(toRequest({ ...noTerms, best_of: "many", model: "opus" }, limitTerms)).toEqual({});
  expect(toRequest({ ...noTerms, unchecked: true, check: "make test", check_retries: "x" }, checkTerms)).toEqual({ check: "" });
});

test("a member is written so that its agent's name stays whole", () => {
  expect(memberSpec({ name: "", agent: "coder", harness: "" })).toBe("coder");
  expect(memberSpec({ name: " alice ", agent: "coder", harness: "codex" })).toBe("alice=coder@codex");
  expect(memberSpec({ name: "", agent: "a=b@c", harness: "" })).toBe("=a=b@c@");
});
