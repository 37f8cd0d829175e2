import { type ComponentProps, type ReactNode, useId } from "react";
import { cx } from "../lib/cx";

/** A card has no padding of its own, so that rows can reach its edges. */
export function Card({ className, ...props }: ComponentProps<"div">) {
  return <div className={cx("min-w-0 overflow-clip rounded-xl border bg-card", className)} {...props} />;
}

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  const id = useId();
  return (
    <section aria-labelledby={id} className="min-w-0 space-y-2.5 rounded-sm outline-offset-6">
      <div className="flex min-h-7 flex-wrap items-center justify-between gap-2">
        <h2 id={id} className="font-medium">
          {title}
        </h2>
        {aside && <div className="flex flex-wrap items-center gap-2 text-muted">{aside}</div>}
      </div>
      {children}
    </section>
  );
}
