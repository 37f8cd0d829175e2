import { expect, test } from "vitest";
import { changesOf, valuesOf } from "./values";

const saved = valuesOf({ name: "a", description: "Reads.\nWhen lost.", tools: {}, recursion: { enabled: false } });

test.each([
  [{ "recursion.enabled": true, "recursion.max_tokens": "200,000" }, { recursion: { enabled: true, max_tokens: 200000 } }],
  [{ "limits.max_cost": "1,5", retries: "0" }, { limits: { max_cost: "1,5" }, retries: 0 }],
  [{ model: " ", "recursion.allowed_agents": [] }, { model: null, recursion: { allowed_agents: null } }],
  [{ model: "4", name: "b" }, { model: "4" }],
  [{ purpose: "Writes." }, { description: "Writes.\nWhen lost." }],
  [{ when: "" }, { description: "Reads." }],
])("the edits %j are saved as %j", (edits, changes) => {
  expect(changesOf(Object.keys(edits), { ...saved, ...edits })).toEqual(changes);
});
