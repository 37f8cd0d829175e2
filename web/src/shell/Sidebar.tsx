import { useQuery } from "@tanstack/react-query";
import { Activity, Bot, ChartColumn, GitBranch, ListChecks, Play, Search, Server, Shield } from "lucide-react";
import { Link, useLocation } from "wouter";
import { api, unwrap } from "../api/client";
import type { Connection } from "../api/live";
import { useWaiting } from "../api/queries";
import { cx } from "../lib/cx";
import { asLeft, returning } from "../lib/visits";
import { PaletteButton } from "../palette/PaletteButton";
import { QuotaBrief } from "../quota/QuotaBrief";

export const pages = [
  { label: "Now", href: "/", icon: Activity, pattern: /^\/$/ },
  { label: "Start", href: "/start", icon: Play, pattern: /^\/start/ },
  { label: "Search", href: "/search", icon: Search, pattern: /^\/search/, shortcut: "/" },
  { label: "Agents", href: "/agents", icon: Bot, pattern: /^\/agents/ },
  { label: "Worktrees", href: "/worktrees", icon: GitBranch, pattern: /^\/worktrees/ },
  { label: "Guard", href: "/guard", icon: Shield, pattern: /^\/guard/ },
  { label: "Rules", href: "/rules", icon: ListChecks, pattern: /^\/rules/ },
  { label: "Machines", href: "/machines", icon: Server, pattern: /^\/machines/ },
  { label: "Observability", href: "/observability", icon: ChartColumn, pattern: /^\/(observability|runs)/ },
];

const connectionLabels = { connecting: "Connecting", live: "Live", dropped: "Offline", unauthorized: "Signed out" };

export function Sidebar({ connection }: { connection: Connection }) {
  const [path] = useLocation();
  const waiting = useWaiting().data ?? [];
  return (
    <aside className="flex shrink-0 items-center gap-x-2 gap-y-1 border-b max-md:flex-wrap px-3 py-2 md:sticky md:top-0 md:h-dvh md:w-52 md:flex-col md:items-stretch md:gap-5 md:border-r md:border-b-0 md:py-5">
      <Link href="/" aria-label="covey" className="flex shrink-0 items-center gap-2 p-1 md:px-2.5">
        <img src="/icon.svg" alt="" className="size-4.5" />
        <span className="font-serif text-2xl/none max-md:hidden">covey</span>
      </Link>
      <PaletteButton />
      <nav aria-label="Pages" className="flex flex-1 max-md:flex-wrap max-sm:justify-between sm:gap-0.5 md:flex-col">
        {pages.map(({ label, href, icon: Icon, pattern, shortcut }) => (
          <Link
            key={href}
            href={asLeft(href)}
            state={href === "/" && waiting[0]?.ask ? undefined : returning} // the asks are at the top
            aria-keyshortcuts={shortcut}
            aria-current={pattern.test(path) ? "page" : undefined}
            className="group flex items-center gap-1.5 rounded-lg p-1.5 text-soft transition-colors sm:gap-2 sm:px-2.5 hover:bg-card hover:text-ink aria-[current]:bg-edge aria-[current]:text-ink"
          >
            <Icon size={15} strokeWidth={1.75} />
            <span className="max-md:not-group-aria-[current]:sr-only max-sm:sr-only">{label}</span>
            {shortcut && (
              <kbd aria-hidden className="figure ml-auto w-4.5 rounded border border-edge text-center text-muted max-md:hidden">
                {shortcut}
              </kbd>
            )}
            {href === "/" && waiting.length > 0 && (
              <span className={cx("figure ml-auto min-w-4.5 rounded-full px-1 text-center leading-4.5", waiting[0]?.ask ? "bg-amber text-on-bright" : "bg-good text-page")}>
                {waiting.length}
                <span className="sr-only"> waiting</span>
              </span>
            )}
          </Link>
        ))}
      </nav>
      <QuotaBrief />
      <Indexing />
      <p role="status" className="flex items-center gap-2 text-xs text-muted sm:px-2.5">
        <span className={cx("size-1.5 rounded-full", connection === "live" ? "bg-good" : "bg-amber")} />
        <span className="max-md:sr-only">{connectionLabels[connection]}</span>
      </p>
    </aside>
  );
}

/** Says that totals are still growing while history is being read. */
function Indexing() {
  const { data } = useQuery({
    queryKey: ["index"],
    queryFn: () => unwrap(api.GET("/api/v1/index")),
    refetchInterval: ({ state }) => (state.data && state.data.done < state.data.total ? 1000 : false),
  });
  if (!data || data.done >= data.total) return null;
  return (
    <p className="text-xs text-muted md:-mb-3 md:px-2.5">
      <span className="max-md:sr-only">Reading history: </span>
      {Math.floor((100 * data.done) / data.total)}%
    </p>
  );
}
