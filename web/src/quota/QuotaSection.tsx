import { useQuota } from "../api/queries";
import type { Quota } from "../api/types";
import { cx } from "../lib/cx";
import { percent } from "../lib/figures";
import { useNow } from "../lib/hooks";
import { ago, dateTime, upcoming } from "../lib/time";
import { Card, isHigh, levelColors, Loaded, Meter, Section } from "../ui";
import { outlook, quotaName, subscription, usedAt, within } from "./windows";

export function QuotaSection() {
  return (
    <div id="quota">
      <Section title="Quota">
        <Card>
          <Loaded query={useQuota()}>{(quotas) => <Windows quotas={quotas} />}</Loaded>
        </Card>
      </Section>
    </div>
  );
}

function Windows({ quotas }: { quotas: readonly Quota[] }) {
  const now = useNow(true, 10_000);
  const unknown = quotas.filter((quota) => !quota.seen_at).map(subscription);
  return (
    <div className="divide-y">
      <div className="grid grid-cols-[repeat(auto-fit,minmax(15rem,1fr))] empty:hidden">
        {quotas.map((quota) => quota.seen_at && <Window key={quotaName(quota)} quota={quota} seenAt={quota.seen_at} now={now} />)}
      </div>
      {unknown.length > 0 && (
        <p className="px-4 py-2 text-xs text-muted">
          <span className="text-soft">Unknown for {unknown.join(", ")}: no reading.</span>{" "}
          {unknown.includes("claude") && (
            <>
              For a Claude subscription, run <code>covey setup --statusline claude</code>.
            </>
          )}
        </p>
      )}
    </div>
  );
}

function Window({ quota, seenAt, now }: { quota: Quota; seenAt: string; now: number }) {
  const used = usedAt(quota, now);
  const colors = levelColors(used);
  return (
    <div role="group" aria-label={quotaName(quota)} className={cx("min-w-0 space-y-1.5 px-4 py-3.5 text-xs text-muted", colors.tint)}>
      <div className="flex justify-between gap-2">
        <span className="truncate text-soft">{quotaName(quota)}</span>
        <time dateTime={seenAt} title={dateTime(seenAt)} className="shrink-0">
          read {ago(now - Date.parse(seenAt))}
        </time>
      </div>
      <div className={cx("font-mono text-xl tracking-tight tabular-nums", isHigh(used) ? colors.text : used !== undefined && "text-ink")}>
        {used === undefined ? "unknown" : percent(used)}
      </div>
      {used !== undefined && quota.resets_at && (
        <>
          <Meter share={used / 100} color={colors.bar} />
          <p>
            Resets {upcoming(quota.resets_at, now)}, {within(quota.resets_at, now)}
          </p>
        </>
      )}
      <p className={cx("first-letter:uppercase", used !== undefined && Boolean(quota.runs_out_at) && "text-warn")}>{outlook(quota, now)}</p>
    </div>
  );
}
