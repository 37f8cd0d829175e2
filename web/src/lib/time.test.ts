import { expect, test } from "vitest";
import { age, formatDuration, parseDuration } from "./time";

test("a duration has its two largest units", () => {
  expect([-5, 400, 9960, 242_000, 11_100_000, 187_200_000].map(formatDuration)).toEqual(["0.0s", "0.4s", "10s", "4m 02s", "3h 05m", "2d 4h"]);
});

test("the API's durations are read", () => {
  expect(["", "500ms", "1m30.5s", "1h30m"].map(parseDuration)).toEqual([0, 500, 90_500, 5_400_000]);
});

test("an age has its largest unit", () => {
  expect([-900, 6400, 780_000, 187_200_000].map(age)).toEqual(["0s", "6s", "13m", "2d"]);
});
