import { expect, test } from "vitest";
import { toolOf } from "./tool";

test("a question is not called a question twice", () => {
  expect([toolOf({ kind: "question", tool: "question" }), toolOf({ kind: "permission", tool: "Bash" })]).toEqual([undefined, "Bash"]);
});
