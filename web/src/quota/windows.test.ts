import { expect, test } from "vitest";
import { percent } from "../lib/figures";
import { outlook, quotaName, usedAt } from "./windows";

const now = Date.parse("2026-03-02T12:00:00Z");
const quota = { harness: "claude", window_minutes: 300, used_percent: 85, resets_at: "2026-03-02T14:00:00Z", seen_at: "2026-03-02T11:59:00Z" };
const none = { harness: "opencode", window_minutes: 0, used_percent: null, resets_at: null, seen_at: null };

test("a window is named by its length", () => {
  const windows = [quota, { ...quota, window_minutes: 10_080, name: "opus" }, { ...quota, window_minutes: 90 }, none];
  expect(windows.map(quotaName)).toEqual(["claude 5h", "claude 7d opus", "claude 90m", "opencode"]);
});

test("a use is unknown without a reading and after the reset, and zero only if it was read so", () => {
  expect([none, { ...quota, used_percent: 0 }, quota].map((each) => usedAt(each, now))).toEqual([undefined, 0, 85]);
  expect(usedAt(quota, Date.parse(quota.resets_at))).toBeUndefined();
});

test("only what is used up is 100%, and only what is unused 0%", () => {
  expect([0, 0.2, 79.9, 99.9, 100].map(percent)).toEqual(["0%", "<1%", "79%", "99%", "100%"]);
});

test.each([
  [{ runs_out_at: "2026-03-02T12:25:30Z" }, "runs out in 25m at this rate"],
  [{ runs_out_at: "2026-03-02T13:50:00Z" }, "runs out in 1h 50m at this rate"],
  [{ runs_out_at: "2026-03-02T11:59:50Z" }, "runs out within a minute at this rate"],
  [{ lasts_until_reset: true }, "lasts until the reset at this rate"],
  [{ used_percent: 100 }, "used up"],
  [{ resets_at: "2026-03-02T11:59:30Z" }, "it has reset since the last reading"],
  [{}, "too few readings for a rate"],
  [none, "no reading"],
])("the outlook of %o", (changes, said) => {
  expect(outlook({ ...quota, ...changes }, now)).toBe(said);
});
