import { expect, test } from "vitest";
import { fieldError } from "../../../lib/fields";
import { editOf, isInUse, valuesOf } from "./values";

const saved = valuesOf({ name: "a", description: "Reads.\nWhen lost.", model: "opus", kind: "", tools: {}, recursion: { enabled: false } });

const edit = (edits: object) => editOf(Object.keys(edits), { ...saved, ...edits });

test.each([
  [{ "recursion.enabled": true, "recursion.max_tokens": "200 000" }, { recursion: { enabled: true, max_tokens: 200000 } }, []],
  [{ "limits.max_cost": "1,5", "limits.max_tokens": "20k", retries: "0" }, { limits: { max_cost: 1.5, max_tokens: 20000 }, retries: 0 }, []],
  [{ model: " ", "recursion.allowed_agents": [] }, {}, ["model", "recursion.allowed_agents"]],
  [{ "limits.timeout": "1h 30m" }, { limits: { timeout: "1h30m" } }, []],
  [{ model: "4" }, { model: "4" }, []],
  [{ harness: "codex" }, { harness: "codex", model: "opus" }, ["kind"]],
  [{ purpose: "Writes." }, { description: "Writes.\nWhen lost." }, []],
  [{ when: "" }, { description: "Reads." }, []],
  [{ purpose: "", when: "" }, {}, ["description"]],
])("the edits %j set %j and clear %j", (edits, changes, clear) => {
  expect(edit(edits)).toEqual({ changes, clear });
});

test.each(["limits.max_tokens", "limits.max_cost", "retries"])("20.000 is refused in %s", async (field) => {
  const error = await Promise.resolve({ [field]: "20.000" })
    .then(edit)
    .catch((error: unknown) => error);
  expect(fieldError(error, field)).toMatch(/^Give a/);
});

test("a new name is no key, and is never blank", () => {
  expect(edit({ name: " b " })).toEqual({ changes: {}, clear: [], name: "b" });
  expect(() => edit({ name: " " })).toThrow("Give it a name.");
});

test("a field that a switch hides is not in use", () => {
  expect(["recursion.timeout", "context", "recursion.enabled", "model"].filter((field) => isInUse(field, saved))).toEqual(["recursion.enabled", "model"]);
});
