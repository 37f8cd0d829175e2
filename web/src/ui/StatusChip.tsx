import { Check, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { useStaleHost } from "../host/queries";
import { cx } from "../lib/cx";

const dot = (style: string) => <span className={cx("size-2 rounded-full", style)} />;

const styles: Partial<Record<string, { icon: ReactNode; text: string }>> = {
  pending: { icon: dot("bg-muted/70"), text: "text-muted" },
  running: { icon: dot("animate-pulse bg-accent ring-3 ring-accent/25"), text: "text-ink" },
  blocked: { icon: <TriangleAlert size={13} className="text-warn" />, text: "rounded-md bg-amber/22 px-1.5 -ml-1.5 font-medium text-warn" },
  idle: { icon: dot("border-[1.5px] border-muted"), text: "text-soft" },
  completed: { icon: <Check size={14} className="text-good" />, text: "text-soft" },
  failed: { icon: <X size={14} className="text-bad" />, text: "text-bad" },
  cancelled: { icon: <X size={14} className="text-muted" />, text: "text-muted" },
};

export function StatusIcon({ status }: { status: string }) {
  return (
    <span aria-hidden className="inline-flex size-3.5 shrink-0 items-center justify-center">
      {styles[status]?.icon}
    </span>
  );
}

/** `detail` is the reason for the status, or what the run is doing. While its `host` is stale, the sign is grey and at rest. */
export function StatusChip({ status, detail, host }: { status: string; detail?: string; host?: string }) {
  const isStale = useStaleHost(host) !== undefined;
  return (
    <span data-status={status} className={cx("inline-flex max-w-full min-w-0 items-center gap-2 align-middle text-xs", isStale && "grayscale **:animate-none")}>
      <span className={cx("inline-flex h-5 shrink-0 items-center gap-1.5", styles[status]?.text)}>
        <StatusIcon status={status} />
        {status}
      </span>
      {detail && <StatusDetail status={status} detail={detail} />}
    </span>
  );
}

export function StatusDetail({ status, detail }: { status: string; detail: string }) {
  return (
    <span title={detail} className={cx("truncate text-xs", { blocked: "text-warn", failed: "text-bad" }[status] ?? "text-muted")}>
      {detail}
    </span>
  );
}
