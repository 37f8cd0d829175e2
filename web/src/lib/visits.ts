// How each page was left: its query, and how far it and its lists were scrolled. It is kept for as long as the browser's tab.
import { useLocationProperty } from "wouter/use-browser-location";
import { lasting } from "./query";

/** The row at the top of a list's view, and how many of its pixels are above that. */
export interface ListPosition {
  key: string;
  index: number;
  offset: number;
  isAtEnd: boolean;
}

interface Visit {
  path: string;
  query: string;
  scrollY: number;
  /** By the list's label. */
  lists: Partial<Record<string, ListPosition>>;
}

interface CurrentVisit extends Visit {
  /** Whether the reader has come back to the page, and not followed a link to it. */
  isReturn: boolean;
  /** The positions of the lists that have yet to appear. */
  toRestore: Map<string, ListPosition | undefined>;
}

const storageKey = "visits";
const maxVisits = 100;

/** The state of a link that leads back to a page as it was left, as a tab does. */
export const returning = "returning";

/** The latest last. */
let past: Visit[] = [];
let current: CurrentVisit = { path: "", query: "", scrollY: 0, lists: {}, isReturn: false, toRestore: new Map() };
let visitCount = 0;

const isAt = (visit: Visit, path: string, query: string) => visit.path === path && visit.query === query;

function arrive(mayReturn: boolean) {
  const { pathname: path, search: query } = location;
  const earlier = mayReturn ? past.findLast((visit) => isAt(visit, path, query)) : undefined;
  const visit = earlier ?? { path, query, scrollY: path === current.path ? scrollY : 0, lists: {} };
  current = { ...visit, isReturn: earlier !== undefined, toRestore: new Map(Object.entries(visit.lists)) };
  visitCount++;
}

function leave() {
  const { path, query, lists } = current;
  past = [...past.filter((visit) => !isAt(visit, path, query)), { path, query, scrollY, lists }].slice(-maxVisits);
}

function move(mayReturn: boolean) {
  leave();
  arrive(mayReturn);
}

/** Call it before the first render, so that it hears of a move while the page that is left is still there. */
export function trackVisits() {
  history.scrollRestoration = "manual"; // the browser would scroll before the page has its data
  past = JSON.parse(sessionStorage.getItem(storageKey) ?? "[]") as Visit[];
  const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  arrive(load?.type !== "navigate");

  // wouter sends the first two.
  addEventListener("pushState", () => move(history.state === returning));
  addEventListener("replaceState", () => {
    if (location.pathname === current.path) current.query = location.search;
    else arrive(false);
  });
  addEventListener("popstate", () => {
    if (!isAt(current, location.pathname, location.search)) move(true); // or else only the fragment is new
  });
  addEventListener("pagehide", () => {
    leave();
    sessionStorage.setItem(storageKey, JSON.stringify(past));
  });
}

export const currentVisit = () => current;

/** Changes at each visit. A change of a filter or a fold is none. */
export const useVisitCount = () => useLocationProperty(() => visitCount);

/** Gives an address the query that its page was left with, unless the two differ in one of the `shared` parameters. */
export function asLeft(href: string, ...shared: string[]): string {
  const given = new URL(href, location.href);
  const earlier = past.findLast(({ path }) => path === given.pathname);
  if (!earlier || given.pathname === current.path) return href;
  const query = new URLSearchParams(earlier.query);
  return shared.every((name) => query.get(name) === given.searchParams.get(name)) ? earlier.path + lasting(earlier.query) : href;
}
