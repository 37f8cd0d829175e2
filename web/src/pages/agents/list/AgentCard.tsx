import type { ReactNode } from "react";
import { Link } from "wouter";
import { cx } from "../../../lib/cx";
import { cost, count } from "../../../lib/figures";
import { Card, Cost } from "../../../ui";
import { successRate } from "../AgentStatus";
import type { Stats } from "../catalog";

interface Props {
  name: string;
  href: string;
  purpose: string;
  stats: Stats;
  status: ReactNode;
  action?: ReactNode;
  /** Badges. */
  children: ReactNode;
}

export function AgentCard({ name, href, purpose, stats, status, action, children }: Props) {
  const hasDelegated = stats.tree_usage.calls > stats.usage.calls;
  return (
    <Card
      role="article"
      aria-label={name}
      className={cx("relative flex flex-col transition-colors hover:bg-tint/6", stats.status === "blocked" ? "border-amber/50" : "hover:border-edge")}
    >
      <div className="flex flex-1 flex-col gap-1.5 px-4 pt-3.5 pb-3">
        <div className="flex items-center justify-between gap-3">
          <h3 className="min-w-0 truncate text-[0.9375rem] font-medium">
            <Link href={href} className="outline-none after:absolute after:inset-0 after:rounded-xl focus-visible:after:border-2 focus-visible:after:border-accent">
              {name}
            </Link>
          </h3>
          {status}
        </div>
        <p className="line-clamp-2 text-muted wrap-anywhere">{purpose}</p>
        <div className="mt-auto flex items-center justify-between gap-2 pt-2">
          <div className="flex min-w-0 flex-wrap gap-1.5">{children}</div>
          <div className="relative -my-2 -mr-2">{action}</div>
        </div>
      </div>
      <dl className="grid grid-cols-[1fr_1fr_2fr] gap-3 border-t px-4 py-3">
        <Figure label="Runs">{count(stats.runs)}</Figure>
        <Figure label="Success">{successRate(stats)}</Figure>
        <Figure label="Spend">
          <Cost usage={stats.tree_usage} />
          {hasDelegated && <span className="text-xs text-muted"> {cost(stats.usage)} own</span>}
        </Figure>
      </dl>
    </Card>
  );
}

function Figure({ label, children }: { label: string; children: ReactNode }) {
  return (
    <div className="min-w-0">
      <dt className="text-xs text-muted">{label}</dt>
      <dd className="mt-0.5 truncate font-mono tabular-nums">{children}</dd>
    </div>
  );
}
