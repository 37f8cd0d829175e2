import { cx } from "../lib/cx";

/** A bar for a figure that is written beside it. `share` runs from 0 to 1. */
export function Meter({ share, color = "bg-accent" }: { share: number; color?: string }) {
  return (
    <div aria-hidden className="h-1 overflow-hidden rounded-full bg-tint/8">
      <div className={cx("h-full rounded-full transition-[width]", color)} style={{ width: `${Math.min(share || 0, 1) * 100}%` }} />
    </div>
  );
}
