import { useEffect, useState } from "react";
import { Changes } from "./changes";
import { api, ApiError, queryClient, unwrap } from "./client";
import type { Schemas } from "./types";

export type Connection = "connecting" | "live" | "dropped" | "unauthorized";

export const isDisconnected = (connection: Connection) => connection === "dropped" || connection === "unauthorized";

const debounceMs = 60;
const cooldownMs = 400;
const retryMs = 1500;
const hiddenPollMs = 10_000;

const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Returns a function that records a change. Stale queries are refetched one round at a time. */
function makeRefresher() {
  let pending: Changes | undefined;
  let busy = false;

  async function drain() {
    busy = true;
    await sleep(debounceMs);
    while (pending) {
      const changes = pending;
      pending = undefined;
      const started = performance.now();
      const stale = { predicate: (query: { queryKey: readonly unknown[] }) => changes.invalidates(query.queryKey) };
      // A fetch that is under way may have read before the change, so it cannot stand for the new one.
      const inFlight = queryClient.getQueryCache().findAll({ ...stale, fetchStatus: "fetching" });
      await Promise.allSettled(inFlight.flatMap((query) => query.promise ?? []));
      await queryClient.invalidateQueries(stale);
      await sleep(Math.max(cooldownMs, Math.min(performance.now() - started, retryMs)));
    }
    busy = false;
  }

  return (record: (changes: Changes) => void) => {
    record((pending ??= new Changes()));
    if (!busy) void drain();
  };
}

/** Follows the daemon's events until the signal aborts. */
async function follow(signal: AbortSignal, report: (connection: Connection) => void) {
  const refresh = makeRefresher();
  const listen = (after: number) =>
    new Promise<void>((resolve) => {
      const source = new EventSource(`/api/v1/events?after=${after}&quota=true&hosts=true`);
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
      source.addEventListener("quota", ({ data }: MessageEvent<string>) => queryClient.setQueryData(["quota"], JSON.parse(data)));
      source.addEventListener("hosts", ({ data }: MessageEvent<string>) => {
        const statuses = () => JSON.stringify(queryClient.getQueryData<Schemas["Host"][]>(["hosts"])?.map(({ status }) => status));
        const before = statuses();
        queryClient.setQueryData(["hosts"], JSON.parse(data));
        // What a host could not be asked for may be had now.
        if (statuses() !== before) refresh((changes) => changes.addEverything());
      });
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
    await sleep(retryMs);
  }
}

/** Keeps the count in a hidden tab's title right. */
function pollWaiting(signal: AbortSignal) {
  const timer = setInterval(() => void queryClient.invalidateQueries({ queryKey: ["waiting"] }), hiddenPollMs);
  signal.addEventListener("abort", () => clearInterval(timer));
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
      if (document.hidden) pollWaiting(following.signal);
      else void follow(following.signal, setConnection);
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
