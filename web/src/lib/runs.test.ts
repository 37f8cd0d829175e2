import { expect, test } from "vitest";
import { isUnreadHere, stepPath, teamLead, withoutLoneBatches } from "./runs";

const batch = { id: "batch", parent_id: "", role: "batch", kind: "", title: "Fix it", unread: true };
const worker = { id: "worker", parent_id: "batch", role: "task", kind: "server", title: "Fix it" };
const scout = { id: "scout", parent_id: "worker", role: "task", kind: "", title: "Look" };

test("the worker of a batch of one takes its place and its mark", () => {
  expect(withoutLoneBatches([batch, worker, scout])).toEqual([{ ...worker, parent_id: "", unread: true }, scout]);
});

test("other groups keep their rows, also if a filter leaves one worker", () => {
  for (const runs of [
    [batch, worker, { ...worker, id: "second" }],
    [{ ...batch, title: "2 tasks: Fix it, Test it" }, worker],
    [{ ...batch, best_of: 3 }, worker],
    [{ ...batch, role: "workflow" }, worker],
    [batch],
  ]) {
    expect(withoutLoneBatches(runs)).toEqual(runs);
  }
});

test("a look at a worker counts for its batch, and one at a subagent not for its session", () => {
  const session = { ...batch, role: "session" };
  const looks = [{ ...session, ancestors: [] }, { ...worker, ancestors: [batch] }, { ...scout, ancestors: [session] }, { ...scout, ancestors: [] }];
  expect(looks.map((look) => isUnreadHere({ ...look, children: [] }))).toEqual([true, true, false, false]);
});

test("a look at a session or at a step counts for the session's workflow", () => {
  const session = { id: "session", role: "session", kind: "" };
  const flow = { ...batch, role: "workflow" };
  expect(isUnreadHere({ ...session, ancestors: [], children: [flow] })).toBe(true);
  expect(isUnreadHere({ ...worker, ancestors: [session, flow], children: [] })).toBe(true);
});

test("a team's batch and a session that has started one show its board", () => {
  expect(teamLead({ ...batch, children: [{ ...worker, role: "team-lead" }] })).toBe("worker");
  expect(teamLead({ id: "session", role: "session", children: [{ ...worker, role: "team-worker" }] })).toBe("session");
  expect(teamLead({ ...batch, children: [worker] })).toBeUndefined();
});

test("a step's id stays whole in its address", () => {
  expect(stepPath("a", "call#1&2")).toBe("/runs/a?step=call%231%262");
});
