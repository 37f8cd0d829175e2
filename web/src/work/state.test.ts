import { expect, test } from "vitest";
import type { Run } from "../api/types";
import { canLand, groupWorktrees, landedTogether, landingProgress, targetOf } from "./state";

const run = (id: string, parent_id: string, worktree?: object, more?: object) =>
  ({
    id,
    parent_id,
    status: "completed",
    activity: "",
    worktree: worktree && { files: 1, commits: 1, removed: false, target: "main", ...worktree },
    ...more,
  }) as Run;

const ids = (runs: Run[]) => runs.map(({ id }) => id);
const landed = { removed: true, landing: { status: "landed", into: "main" } };

const runs = [
  run("batch", ""),
  run("done", "batch", landed),
  run("refused", "batch", { landing: { status: "conflict", into: "release" } }),
  run("failed", "batch", {}, { status: "failed" }),
  run("live", "batch", {}, { status: "running" }),
  run("lead", "batch", {}),
  run("helper", "lead"),
  run("member", "helper", {}),
  run("best", "batch", undefined, { best_of: 2 }),
  run("picked", "best", landed),
  run("unpicked", "best", {}),
];

test("a tree lands its highest completed worktrees, and no candidate", () => {
  expect(ids(landedTogether(runs))).toEqual(["refused", "lead"]);
});

test("worktrees are sorted by what they wait for", () => {
  const { toLand, atWork, leftOver } = groupWorktrees(runs);
  expect([toLand, atWork, leftOver].map(ids)).toEqual([["refused", "failed", "lead"], ["live"], ["member", "unpicked"]]);
});

test("work can land from a branch or after a pull request, and not if there is none", () => {
  const pushed = { landing: { status: "landed", pull_request: "https://example.com/pull/1" } };
  const cases = [{ removed: true }, pushed, landed, { files: 0 }, { removed: true, commits: 0 }];
  expect(cases.map((worktree) => canLand(run("a", "", worktree)))).toEqual([true, true, false, false, false]);
});

test("a second landing has the target of the first", () => {
  expect(runs.slice(2, 4).map(targetOf)).toEqual(["release", "main"]);
});

test("only an ended run's activity is that of a landing", () => {
  const activity = "landing: checking";
  expect(["completed", "running"].map((status) => landingProgress(run("a", "", {}, { status, activity })))).toEqual(["checking", undefined]);
});
