import { useVirtualizer, type VirtualItem } from "@tanstack/react-virtual";
import { type ReactNode, useCallback, useEffect, useLayoutEffect, useRef } from "react";
import { useListPosition } from "./useListPosition";

interface Props<T> {
  /** Unique on the page: the list's position is kept under it. */
  label: string;
  items: readonly T[];
  /** Keep its identity stable: a new function has every row placed again. */
  keyOf: (item: T, index: number) => string;
  children: (item: T) => ReactNode;
  /** A guess, in pixels. Rows are measured. */
  rowHeight?: number;
  /** Called while the last rows are in view. */
  onEnd?: () => void;
  /** The row to show first, unless the reader is returning to the list. */
  startAt?: number;
  /** Keeps the end in view as rows are added, unless the reader has scrolled away from it. */
  follow?: boolean;
}

/** A list that scrolls within the window's height and renders only the rows in view. */
export function VirtualList<T>({ label, items, keyOf, children, rowHeight = 44, onEnd, startAt = 0, follow = false }: Props<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((i: number) => keyOf(items[i] as T, i), [items, keyOf]),
    estimateSize: () => rowHeight,
    overscan: 12,
    useFlushSync: false,
  });
  const rows = list.getVirtualItems();

  const isNearEnd = rows.at(-1)?.index === items.length - 1;
  useEffect(() => {
    if (isNearEnd) onEnd?.();
  }, [isNearEnd, onEnd]);

  // Rows that arrive above the view must not push away the one being read.
  const anchor = useRef<{ items: readonly T[]; row?: VirtualItem }>({ items });
  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box) return;
    const { items: before, row } = anchor.current;
    const moved = row && before !== items && list.measurementsCache.find(({ key }) => key === row.key);
    if (moved) box.scrollTop += moved.start - row.start;
    anchor.current = { items, row: box.scrollTop > 0 ? list.getVirtualItemForOffset(box.scrollTop) : undefined };
  });

  const position = useListPosition(label, list, follow);
  const start = useRef(position.isRestored ? 0 : startAt);
  useLayoutEffect(() => {
    if (start.current > 0) list.scrollToIndex(start.current, { align: "start" });
  }, [list]);

  const isAtEnd = useRef(startAt <= 0 && !position.isRestored);
  useLayoutEffect(() => {
    if (follow && isAtEnd.current) list.scrollToIndex(items.length - 1, { align: "end" });
  }, [follow, items.length, list]);

  return (
    <div
      ref={scroller}
      role="group"
      aria-label={label}
      tabIndex={0}
      className="max-h-[max(20rem,calc(100dvh-19rem))] overflow-y-auto [overflow-anchor:none]"
      onScroll={({ currentTarget: box }) => {
        isAtEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < rowHeight;
        position.record(box.scrollTop, isAtEnd.current);
      }}
    >
      <ul className="relative" style={{ height: list.getTotalSize() }}>
        {rows.map(({ key, index, start }) => (
          <li
            key={key}
            ref={list.measureElement}
            data-index={index}
            aria-posinset={index + 1}
            aria-setsize={items.length}
            className="absolute inset-x-0"
            style={{ top: start }}
          >
            {children(items[index] as T)}
          </li>
        ))}
      </ul>
    </div>
  );
}
