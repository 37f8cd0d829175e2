import { expect, test } from "vitest";
import { dayKeys, describeBounds, hourKeys, isDate, presets, usageCommand } from "./periods";

const at = (month: number, day: number, hour = 0) => new Date(2026, month - 1, day, hour).toISOString();
const now = Date.parse(at(3, 3, 12));

test("each day that a period touches has a column", () => {
  expect(dayKeys({}, ["2026-02-28"], now)).toEqual(["2026-02-28", "2026-03-01", "2026-03-02", "2026-03-03"]);
  expect(dayKeys({ since: at(2, 24, 12) }, [], now)).toHaveLength(8);
  expect(dayKeys({ since: at(2, 27), until: at(3, 1) }, [], now)).toEqual(["2026-02-27", "2026-02-28"]);
  expect(dayKeys({}, ["2025-10-01"], now)).toEqual(["2025-10", "2025-11", "2025-12", "2026-01", "2026-02", "2026-03"]);
  expect(hourKeys(at(2, 28)).at(-1)).toBe("2026-02-28 23:00");
});

test("a period is spelled out, and given as a command", () => {
  expect(describeBounds({ since: at(2, 24, 12) })).toBe("2026-02-24 12:00 to now");
  expect(usageCommand({ ...presets["7 days"], by: "model", project: "/my/o'shop" })).toBe("covey usage --since 7d --by model --project '/my/o'\\''shop'");
});

test("only a day of the calendar is a date", () => {
  expect(["2026-02-28", "2026-02-30", "0002-01-01", "soon"].map(isDate)).toEqual([true, false, false, false]);
});
