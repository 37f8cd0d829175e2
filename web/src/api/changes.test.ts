import { expect, test } from "vitest";
import { Changes } from "./changes";

const keys = [["steps", "a"], ["steps", "b"], ["text", "a"], ["search"], ["quota"], ["usage"], ["waiting"]];
const staleAfter = (note: (changes: Changes) => void) => {
  const changes = new Changes();
  note(changes);
  return keys.filter((key) => changes.invalidates(key));
};

test("a run's event leaves other traces, a search and the quota alone", () => {
  expect(staleAfter((changes) => changes.add({ seq: 1, run: { id: "a" } }))).toEqual([["steps", "a"], ["usage"], ["waiting"]]);
});

test("a new connection fetches everything", () => {
  expect(staleAfter((changes) => changes.addEverything())).toEqual(keys);
});
