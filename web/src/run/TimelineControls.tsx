import { ChevronLeft, ChevronRight, Maximize2, ZoomIn, ZoomOut } from "lucide-react";
import { cx } from "../lib/cx";
import { Button, Segmented } from "../ui";
import { type Order, orders } from "./spans";
import { panned, type View, whole, zoomed } from "./zoom";

export const viewActions = [
  { name: "Zoom in", keys: ["+", "="], icon: ZoomIn, apply: (view: View) => zoomed(view, 2) },
  { name: "Zoom out", keys: ["-"], icon: ZoomOut, apply: (view: View) => zoomed(view, 1 / 2) },
  { name: "Earlier", keys: ["ArrowLeft"], icon: ChevronLeft, apply: (view: View) => panned(view, -1 / 4) },
  { name: "Later", keys: ["ArrowRight"], icon: ChevronRight, apply: (view: View) => panned(view, 1 / 4) },
  { name: "Show all", keys: ["0"], icon: Maximize2, apply: () => whole },
] as const;

/** The states differ in shape as well as in colour. Work takes its colour from the run's status. */
export const looks = {
  work: "h-3 rounded-sm",
  waiting: "h-2 bg-[repeating-linear-gradient(135deg,var(--color-amber)_0_1.5px,transparent_1.5px_4px)]",
  rest: "border-t-2 border-dotted border-tint/35",
};

interface Props {
  order: Order;
  onOrder: (order: Order) => void;
  view: View;
  onView: (view: View) => void;
}

export function TimelineControls({ order, onOrder, view, onView }: Props) {
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-2 border-b px-4 py-2 text-xs text-muted">
      <div className="flex items-center gap-2">
        <span aria-hidden>Sort by</span>
        <Segmented label="Sort by" options={orders} value={order} onChange={onOrder} />
      </div>
      <ul aria-label="Legend" className="flex grow gap-3 *:flex *:items-center *:gap-1.5">
        <li>
          <span className={cx("w-5 bg-tint/50", looks.work)} /> Work
        </li>
        <li title="In a queue, or for a person or a check">
          <span className={cx("w-5", looks.waiting)} /> Waiting
        </li>
        <li title="Idle between turns">
          <span className={cx("w-5", looks.rest)} /> Rest
        </li>
      </ul>
      <div role="group" aria-label="Zoom" className="flex items-center gap-0.5">
        {viewActions.map(({ name, keys: [key], icon, apply }) => (
          <Button key={name} harmless variant="ghost" icon={icon} aria-label={name} title={`${name} (${key})`} onClick={() => onView(apply(view))} />
        ))}
        <input
          type="range"
          aria-label="Position"
          disabled={view.width === 1}
          max={1 - view.width}
          step={view.width / 16}
          value={view.from}
          onChange={(event) => onView({ ...view, from: event.target.valueAsNumber })}
          className="mx-1.5 w-24"
        />
        <span className="figure min-w-7">{1 / view.width}×</span>
      </div>
    </div>
  );
}
