import { expect, test } from "vitest";
import type { RunDetail } from "../api/types";
import { reachedLimits } from "./reached";

const usage = (input: number, cost_usd = 0) => ({ input, output: 0, cache_write: 0, cost_usd, estimated_cost_usd: 0 });

const run = (fields: object) =>
  ({ role: "task", kind: "server", status: "failed", reason: "", usage: usage(0), tree_usage: usage(0), ancestors: [], children: [], ...fields }) as unknown as RunDetail;

const over = (used: number, fields = {}) => run({ usage: usage(used), limits: { max_tokens: 10_000 }, ...fields });

const raised = (stopped: RunDetail) => Object.fromEntries(reachedLimits(stopped).map(({ term, higher }) => [term, higher]));

test("a batch needs room for the unfinished worker that has used the most", () => {
  const batch = run({ role: "batch", kind: "", children: [over(10_000), over(12_345), over(90_000, { status: "completed" })] });
  expect(reachedLimits(batch)).toEqual([{ term: "limits.max_tokens", figures: "12.3k of 10k", higher: "25k" }]);
});

test("a team has its members' limits, and those of the batch that holds it", () => {
  const batch = run({ role: "batch", kind: "", tree_usage: usage(500, 0.0123), limits: { max_total_tokens: 600, max_cost: 0.01 } });
  const member = run({ clock: { elapsed_ms: 1_200_020 }, limits: { timeout: "20m" } });
  expect(raised(run({ role: "team-lead", ancestors: [batch], children: [member] }))).toEqual({ "limits.timeout": "40m", "limits.max_cost": "0.03" });
});

test("a paused workflow goes by the latest worker of each step", () => {
  const paused = { role: "workflow", kind: "", status: "blocked", reason: "pause: step plan failed" };
  expect(raised(run({ ...paused, children: [over(10_000, { name: "plan" })] }))).toEqual({ "limits.max_tokens": "20k" });
  expect(raised(run({ ...paused, children: [over(10_000, { name: "plan" }), over(5, { name: "plan" })] }))).toEqual({});
});

test("nothing is to be raised for a run that has completed, or has failed within its limits", () => {
  expect(raised(over(10_000, { status: "completed" }))).toEqual({});
  expect(raised(over(9_999))).toEqual({});
});
