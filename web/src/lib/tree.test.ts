import { expect, test } from "vitest";
import { depths, unfolded } from "./tree";

const runs = [
  { id: "batch", parent_id: "" },
  { id: "lead", parent_id: "batch" },
  { id: "member", parent_id: "lead" },
  { id: "stray", parent_id: "filtered out" },
];

test("a run whose parent is absent is a root", () => {
  expect([...depths(runs).values()]).toEqual([0, 1, 2, 0]);
});

test("folding a run hides its grandchildren too", () => {
  expect(unfolded(runs, new Set(["batch"])).map((run) => run.id)).toEqual(["batch", "stray"]);
});

test("folding a run that has left the list hides nothing", () => {
  expect(unfolded(runs, new Set(["filtered out"]))).toEqual(runs);
});
