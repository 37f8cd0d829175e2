import { useEffect, useState, useSyncExternalStore } from "react";

/** The time, renewed at an interval while `ticking`. */
export function useNow(ticking = true, intervalMs = 1000): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!ticking) return undefined;
    const timer = setInterval(() => setNow(Date.now()), intervalMs);
    return () => clearInterval(timer);
  }, [ticking, intervalMs]);
  return now;
}

function onVisibilityChange(notify: () => void) {
  document.addEventListener("visibilitychange", notify);
  return () => document.removeEventListener("visibilitychange", notify);
}

/** Whether the tab is in view. */
export const useIsVisible = () => useSyncExternalStore(onVisibilityChange, () => !document.hidden);
