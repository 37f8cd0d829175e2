import { useQuota } from "../api/queries";
import { cx } from "../lib/cx";
import { percent } from "../lib/figures";
import { useNow } from "../lib/hooks";
import { isHigh, levelColors } from "../ui";
import { quotaName, usedAt, within } from "./windows";

/** A note for each window that is nearly used up. */
export function QuotaWarnings() {
  const now = useNow(true, 30_000);
  return useQuota().data?.map((quota) => {
    const used = usedAt(quota, now) ?? 0;
    if (!isHigh(used)) return null;
    const { text, tint } = levelColors(used);
    return (
      <a key={quotaName(quota)} href="#quota" className={cx("rounded-md px-1.5 py-0.5 text-xs font-medium", text, tint)}>
        ▲ {quotaName(quota)} is at {percent(used)}
        {quota.runs_out_at && `, and runs out ${within(quota.runs_out_at, now)}`}
      </a>
    );
  });
}
