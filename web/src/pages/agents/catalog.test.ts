import { expect, test } from "vitest";
import { runCommand } from "./catalog";

test("an agent's name is one word of the command that runs it", () => {
  expect(["team/review", "r&d's"].map(runCommand)).toEqual(['covey run --agent team/review "TASK"', `covey run --agent 'r&d'\\''s' "TASK"`]);
});
