import { expect, test } from "vitest";
import { crumbsBelowBatch, runCrumbs } from "./crumbs";

const batch = { id: "b0000000ff", role: "batch" };
const session = { id: "50000000ff", role: "session" };
const workflow = { id: "f0000000ff", role: "workflow", name: "build" };
const worker = { id: "a0000000ff", role: "task", agent: "coder", name: "coder-2", position: 2 };

test.each([
  [[batch], "Run b0000000", "Run b0000000"],
  [[batch, worker], "Run b0000000 › coder (worker 2)", "Run a0000000"],
  [[workflow, { ...worker, name: "fix" }], "workflow build › fix", "workflow build › fix"],
  [[session, workflow, { ...worker, name: "fix" }], "Run 50000000 › workflow build › fix", "Run 50000000 › workflow build › fix"],
  [[session, { ...worker, role: "team-worker", name: "alice" }], "Run 50000000 › alice", "Run 50000000 › alice"],
])("the breadcrumb of path %#", (path, whole, belowBatch) => {
  const run = { ...path.at(-1), ancestors: path.slice(0, -1) };
  const labels = [runCrumbs, crumbsBelowBatch].map((crumbs) => crumbs(run, ({ id }) => id).map(({ label }) => label).join(" › "));
  expect(labels).toEqual([whole, belowBatch]);
});
