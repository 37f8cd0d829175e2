import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { cx } from "../../../lib/cx";
import type { Part } from "./graph";

export type PartNodeType = Node<{ part: Part; isChosen: boolean; isNarrow: boolean }, "part">;

/** The canvas hears the button's click, whether it comes from the mouse or the keyboard. */
export function PartNode({ data: { part, isChosen, isNarrow } }: NodeProps<PartNodeType>) {
  const isAccented = part.id === "agent" || (part.id === "recursion" && !part.isOff);
  return (
    <>
      <Handle type="target" position={Position.Left} isConnectable={false} className="opacity-0" />
      <button
        type="button"
        aria-expanded={isChosen}
        className={cx(
          "flex size-full items-center gap-3 rounded-xl border border-edge bg-raised px-3 text-left shadow-lg outline-offset-2 transition hover:border-tint/30",
          "aria-expanded:border-accent aria-expanded:ring-3 aria-expanded:ring-accent/20",
          part.isOff && "border-dashed",
        )}
      >
        <span className={cx("flex size-8 shrink-0 items-center justify-center rounded-lg", isAccented ? "bg-accent/15 text-accent" : "bg-tint/6 text-soft")}>
          <part.icon size={16} strokeWidth={1.75} />
        </span>
        <span className="min-w-0">
          <span className="block truncate font-medium">{part.title}</span>
          <span className="block truncate text-xs text-muted">{part.detail}</span>
        </span>
      </button>
      <Handle
        type="source"
        position={isNarrow ? Position.Bottom : Position.Right}
        style={isNarrow ? { left: 20 } : undefined}
        isConnectable={false}
        className="opacity-0"
      />
    </>
  );
}
