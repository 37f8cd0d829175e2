import { expect, test } from "vitest";
import { ApiError } from "../api/client";
import { fieldError, readField } from "./fields";

test("a field's name says how it is read", () => {
  const typed = { "limits.max_cost": "0,5", daily_cost: "$3", max_quota: "90%", check_timeout: " 1m 30s", check_retries: "0", best_of: "3", on_quota: " wait ", model: "4" };
  expect(Object.entries(typed).map(([field, text]) => readField(field, text))).toEqual([0.5, 3, 90, "1m30s", 0, 3, "wait", "4"]);
});

test("a refusal is shown at its field alone, which it need not name", () => {
  const refusal = (message: string) => new ApiError(400, { message, fix: "Change it.", field: "name" });
  expect(["name must be short", "a name must be short."].map((message) => fieldError(refusal(message), "name"))).toEqual([
    "This must be short. Change it.",
    "a name must be short. Change it.",
  ]);
  expect(fieldError(refusal("no"), "model")).toBeUndefined();
});
