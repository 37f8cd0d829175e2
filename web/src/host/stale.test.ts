import { expect, test } from "vitest";
import type { Host, Run } from "../api/types";
import { elapsed } from "../lib/runs";
import { asOf } from "./stale";

const at = (minute: number) => new Date(Date.UTC(2026, 2, 10, 12, minute)).toISOString();
const run = { host: "box", kind: "server", started_at: at(0), updated_at: at(1), clock: { elapsed_ms: 0, since: at(0) } } as Run;
const box = (status: Host["status"], seen_at: string | null): Host => ({ name: "box", destination: "box", status, seen_at });

test.each([
  ["goes on while its host is connected", box("connected", at(5)), 30],
  ["stands still where its host was last seen", box("stale", at(5)), 5],
  ["keeps what a host whose clock is ahead has said", box("stale", at(-9)), 1],
  ["stands at its last sign if its host was never seen", box("connecting", null), 1],
])("a run's clock %s", (_, host, minutes) => {
  expect(elapsed(run, asOf([host], run, Date.parse(at(30))))).toBe(minutes * 60_000);
});
