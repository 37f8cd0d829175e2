import { useEffect, useState } from "react";
import { Changes } from "./changes";
import { api, ApiError, queryClient, unwrap } from "./client";
import type { Schemas } from "./types";

export type Connection = "connecting" | "live" | "dropped" | "unauthorized";

export const isCutOff = (connection: Connection) => connection === "dropped" || connection === "unauthorized";

const gatherMs = 60;
const restMs = 400;
const retryMs = 1500;

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Returns a function that notes a change. Stale queries are refetched one round at a time. */
function refresher() {
  let pending: Changes | undefined;
  let busy = false;

  async function drain() {
    busy = true;
    await pause(gatherMs);
    while (pending) {
      const changes = pending;
      pending = undefined;
      const started = performance.now();
      const stale = { predicate: (query: { queryKey: readonly unknown[] }) => changes.affect(query.queryKey) };
      // A fetch that is under way may have read before the change, so it cannot stand for the new one.
      const underWay = queryClient.getQueryCache().findAll({ ...stale, fetchStatus: "fetching" });
      await Promise.allSettled(underWay.flatMap((query) => query.promise ?? []));
      await queryClient.invalidateQueries(stale);
      await pause(Math.max(restMs, Math.min(performance.now() - started, retryMs)));
    }
    busy = false;
  }

  return (note: (changes: Changes) => void) => {
    note((pending ??= new Changes()));
    if (!busy) void drain();
  };
}

/** Follows the daemon's events until the signal aborts. */
async function follow(signal: AbortSignal, report: (connection: Connection) => void) {
  const refresh = refresher();
  const listen = (after: number) =>
    new Promise<void>((resolve) => {
      const source = new EventSource(`/api/v1/events?after=${after}`);
      const close = () => {
        source.close();
        signal.removeEventListener("abort", close);
        resolve();
      };
      signal.addEventListener("abort", close);
      source.onerror = close;
      source.onopen = () => {
        report("live");
        // All that came before `after` is in the store, so fetching again leaves no gap.
        refresh((changes) => changes.addEverything());
      };
      source.onmessage = ({ data }: MessageEvent<string>) => {
        refresh((changes) => changes.add(JSON.parse(data) as Schemas["Event"]));
      };
      source.addEventListener("settings", () => refresh((changes) => changes.addEverything()));
    });

  for (;;) {
    let outcome: Connection = "dropped";
    try {
      const { seq } = await unwrap(api.GET("/api/v1/daemon", { signal }));
      await listen(seq);
    } catch (error) {
      if (error instanceof ApiError && error.status === 401) outcome = "unauthorized";
    }
    if (signal.aborted) return;
    report(outcome);
    await pause(retryMs);
  }
}

/** Keeps every query up to date while the tab is in view. Call it once. */
export function useLiveUpdates(): Connection {
  const [connection, setConnection] = useState<Connection>("connecting");
  useEffect(() => {
    let following = new AbortController();
    // A browser allows six connections to a host, so hidden tabs give theirs up.
    const restart = () => {
      following.abort();
      following = new AbortController();
      if (!document.hidden) void follow(following.signal, setConnection);
    };
    restart();
    document.addEventListener("visibilitychange", restart);
    return () => {
      document.removeEventListener("visibilitychange", restart);
      following.abort();
    };
  }, []);
  return connection;
}
