import { Meter } from "./Meter";

export interface LimitUsage {
  label: string;
  used: number;
  limit: number | undefined;
  format: (n: number) => string;
  /** Reaching this limit stops nothing that is at work. */
  isSoft?: boolean;
  /** What is used, with its marks, where the number alone would mislead. */
  usedText?: string;
}

const colorOf = (share: number) => (share >= 1 ? "bg-bad" : share >= 0.8 ? "bg-amber" : "bg-soft");

/** How much of a limit is used. It shows nothing for one that is not set. */
export function LimitMeter({ label, used, limit, format, isSoft, usedText = format(used) }: LimitUsage) {
  if (!limit) return null;
  return (
    <div
      role="meter"
      aria-label={label}
      aria-valuenow={Math.min(used, limit)}
      aria-valuemax={limit}
      aria-valuetext={`${usedText} of ${format(limit)}`}
      className="space-y-1.5"
    >
      <div className="flex justify-between gap-2 text-xs text-muted">
        {label}
        <span className="figure">
          <span className="text-ink">{usedText}</span> / {format(limit)}
        </span>
      </div>
      <Meter share={used / limit} color={colorOf(isSoft ? 0 : used / limit)} />
    </div>
  );
}
