import { expect, test } from "vitest";
import { lasting, list, maxListed } from "./query";

test("a query keeps only the latest folds", () => {
  const params = new URLSearchParams("status=failed");
  const ids = Array.from({ length: 3 * maxListed }, (_, i) => `run-${i}`);
  for (const id of ids) list(params, "closed", id);
  expect([params.get("status"), params.getAll("closed")]).toEqual(["failed", ids.slice(-maxListed)]);
});

test("a page comes back with its folds, and without the ask that once led to it", () => {
  expect(["?ask=1", "?ask=1&closed=a", "?q=a%20b"].map(lasting)).toEqual(["", "?closed=a", "?q=a%20b"]);
});
