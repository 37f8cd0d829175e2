import type { Virtualizer } from "@tanstack/react-virtual";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { currentVisit, type ListPosition } from "../lib/visits";

type List = Virtualizer<HTMLDivElement, Element>;

/** Where a position is now. Until its row has been loaded, that is the list's end, which asks for more. */
function scrollTopOf({ key, index, offset }: ListPosition, list: List) {
  const row = list.measurementsCache.find((each) => each.key === key) ?? list.measurementsCache[index];
  return row ? row.start + offset : list.getTotalSize();
}

/**
 * Takes a list back to where it was left, and holds it there while its rows load and are measured.
 * A list that `follow`s its end and was left there goes on doing so. Call `record` when the list scrolls.
 */
export function useListPosition(label: string, list: List, follow: boolean) {
  const [target] = useState(() => {
    const position = currentVisit().toRestore.get(label);
    return follow && position?.isAtEnd ? undefined : position;
  });
  /** The scrollTop that the list is held at. It is undefined once the reader has moved it. */
  const heldAt = useRef(target && 0);

  useEffect(() => {
    const visit = currentVisit();
    visit.toRestore.delete(label); // under a new filter, the list starts afresh
    visit.lists[label] = target;
  }, [label, target]);

  useLayoutEffect(() => {
    const box = list.scrollElement;
    if (!target || !box || heldAt.current === undefined) return;
    box.scrollTop = scrollTopOf(target, list);
    heldAt.current = box.scrollTop;
  });

  const record = (scrollTop: number, isAtEnd: boolean) => {
    if (scrollTop === heldAt.current) return;
    heldAt.current = undefined;
    const row = list.getVirtualItemForOffset(scrollTop);
    currentVisit().lists[label] = row && { key: String(row.key), index: row.index, offset: scrollTop - row.start, isAtEnd };
  };
  return { isRestored: target !== undefined, record };
}
