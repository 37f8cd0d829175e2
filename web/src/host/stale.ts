// How current the copy of another machine's runs is.
import type { Host, Run } from "../api/types";
import { ago, dateTime } from "../lib/time";

/** What stands for this machine in a filter, and in a sum by host. */
export const localHost = "local";

export const fleetHost = "fleet";

/** Whether a run is a host's. Its repository is there, whereas the fleet's work lands here. */
export const isOnHost = ({ host }: Pick<Run, "host">) => Boolean(host) && host !== fleetHost;

/** The host of a name, if it is not connected. */
export const staleHost = (hosts: readonly Host[], name: string | undefined) => hosts.find((host) => host.name === name && host.status !== "connected");

/** The time up to which a run is known. The clocks of a stale host's live runs stand still there. */
export function asOf(hosts: readonly Host[], run: Run, now: number): number {
  const host = staleHost(hosts, run.host);
  if (!host || run.ended_at) return now;
  // The run's own times are by another machine's clock, which may be ahead.
  return Math.max(...[host.seen_at, run.updated_at, run.status_since, run.clock?.since].map((time) => (time ? Date.parse(time) : 0)));
}

/** Says since when a host's runs are out of date. */
export function staleNote({ name, status, seen_at }: Host, now: number): string {
  if (!seen_at) return `${name} is ${status}, so its runs may be out of date.`;
  return `${name} is ${status}, so its runs are as of ${dateTime(seen_at)} (${ago(now - Date.parse(seen_at))}).`;
}
