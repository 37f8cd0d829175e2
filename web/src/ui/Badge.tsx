import type { ComponentProps } from "react";
import { cx } from "../lib/cx";

const tones = {
  plain: "bg-tint/6 text-soft",
  accent: "bg-accent/12 text-accent-ink",
  good: "bg-good/12 text-good",
  warn: "bg-amber/16 text-warn",
  bad: "bg-bad/12 text-bad",
};

export function Badge({ tone = "plain", className, ...props }: ComponentProps<"span"> & { tone?: keyof typeof tones }) {
  return (
    <span
      className={cx("inline-flex h-5 shrink-0 items-center gap-1 rounded-md px-1.5 text-xs whitespace-nowrap", tones[tone], className)}
      {...props}
    />
  );
}
