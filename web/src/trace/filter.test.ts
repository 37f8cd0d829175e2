import { expect, test } from "vitest";
import type { Step } from "../api/types";
import { selectSteps } from "./filter";

const time = "2026-03-01T12:00:00Z";
const steps: Step[] = [
  { id: "asked", kind: "prompt", label: "Fix the Parser", time },
  { id: "ran", kind: "tool", label: "Bash make", time },
  { id: "said", kind: "message", label: "Done", time },
];
const ids = (selected: Step[]) => selected.map(({ id }) => id);

test("a search shows the matching previews at once, and then the steps whose whole text matches", () => {
  expect(ids(selectSteps(steps, "all", "parser"))).toEqual(["asked"]);
  expect(ids(selectSteps(steps, "all", "parser", ["asked", "ran"]))).toEqual(["asked", "ran"]);
  expect(ids(selectSteps(steps, "messages", "parser", ["asked", "ran"]))).toEqual(["asked"]);
});
