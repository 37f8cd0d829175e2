import { expect, test } from "vitest";
import type { Run } from "../api/types";
import { elapsed } from "../lib/runs";
import { outlasting, thinned } from "./filtered";
import { layOut, sortTrees } from "./spans";
import { narrowest, panned, whole, zoomed } from "./zoom";

const at = (second: number) => new Date(second * 1000).toISOString();

const run = (id: string, parent_id: string, more: object = {}) =>
  ({ id, parent_id, kind: "", status: "completed", created_at: at(0), started_at: at(0), ended_at: at(9), ...more }) as Run;

const ids = (runs: readonly Run[]) => runs.map(({ id }) => id).join(" ");

test("a late follow-up is drawn after a rest, which is no part of the duration", () => {
  const spans = [
    { state: "work", from: at(2), to: at(3) },
    { state: "work", from: at(118), to: at(119) },
  ];
  const session = run("a", "", { started_at: at(2), ended_at: at(119), clock: { elapsed_ms: 2000, spans } });
  const drawn = layOut([session], 500_000)[0]?.spans.map(({ state, start, end }) => `${state} ${start / 1000}-${end / 1000}`);
  expect(drawn).toEqual(["waiting 0-2", "work 2-3", "rest 3-118", "work 118-119"]);
  expect(elapsed(session, 500_000)).toBe(2000);
});

test("sorting keeps each run under its parent", () => {
  const costing = (cost_usd: number) => ({ tree_usage: { cost_usd, estimated_cost_usd: 0 } });
  const runs = [run("a", "", costing(3)), run("a1", "a", costing(1)), run("a2", "a", costing(2)), run("b", "", costing(4))];
  expect(ids(sortTrees(runs, "cost", 0))).toBe("b a a2 a1");
});

test("a view stays on its scale", () => {
  expect(zoomed(whole, 1 / 2)).toEqual(whole);
  expect(zoomed(panned(zoomed(whole, 2), 9), 2)).toEqual({ from: 0.75, width: 0.25 });
  expect(zoomed({ from: 0.25, width: 0.5 }, 2)).toEqual({ from: 0.375, width: 0.25 });
  expect(zoomed(whole, 1e9).width).toBe(narrowest);
});

test("a status keeps the way to its runs, and their other children can be opened", () => {
  const failed = { status: "failed" };
  const runs = [run("a", "", failed), run("via", "a"), run("deep", "via", failed), run("fine", "a"), run("below", "fine")];
  const closed = thinned(runs, "failed", new Set());
  expect([ids(closed.shown), [...closed.others]]).toEqual(["a via deep", [["a", 1]]]);
  expect(ids(thinned(runs, "failed", new Set(["a"])).shown)).toBe(ids(runs));
});

test("a run outlasts a period if a descendant does", () => {
  const runs = [run("a", "", { created_at: at(2) }), run("late", "a", { created_at: at(3), ended_at: null }), run("within", "a", { created_at: at(3) })];
  const marked = outlasting(runs, { since: at(1), until: at(10) }, 20_000);
  expect(ids(runs.filter(({ id }) => marked.has(id)))).toBe("a late");
});
