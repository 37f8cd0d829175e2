import { useQuota } from "../api/queries";
import { cx } from "../lib/cx";
import { percent } from "../lib/figures";
import { useNow } from "../lib/hooks";
import { levelColors, Meter } from "../ui";
import { outlook, quotaName, usedAt } from "./windows";

/** The windows whose use is known, for the sidebar. */
export function QuotaBrief() {
  const now = useNow(true, 30_000);
  const known = (useQuota().data ?? []).flatMap((quota) => {
    const used = usedAt(quota, now);
    return used === undefined ? [] : [{ quota, used }];
  });
  if (known.length === 0) return null;
  return (
    <ul aria-label="Quota in brief" className="flex flex-wrap gap-x-2 px-1 text-xs max-sm:text-[11px] max-md:order-last max-md:basis-full md:flex-col md:gap-2.5 md:px-2.5">
      {known.map(({ quota, used }) => (
        <li key={quotaName(quota)} title={outlook(quota, now)} className="max-w-full space-y-1">
          <div className="flex items-baseline justify-between gap-1">
            <span className="truncate text-muted">{quotaName(quota)}</span>
            <span className={cx("figure", levelColors(used).text)}>{percent(used)}</span>
          </div>
          <div className="max-md:hidden">
            <Meter share={used / 100} color={levelColors(used).bar} />
          </div>
        </li>
      ))}
    </ul>
  );
}
