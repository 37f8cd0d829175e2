import { useEffect, useState } from "react";
import type { Waiting } from "../../api/types";

/** Like the text in them, open reply boxes outlast a change of page. */
let leftOpen: readonly Waiting[] = [];

const isOf = (waiting: Waiting) => (other: Waiting) => other.run.id === waiting.run.id;

/** Adds to the unread runs those whose reply box is open, though they have been read elsewhere since. */
export function useReplies(unread: readonly Waiting[]) {
  const [open, setOpen] = useState(leftOpen);
  useEffect(() => {
    leftOpen = open;
  }, [open]);
  const kept = open.filter((waiting) => !unread.some(isOf(waiting))).map((waiting) => ({ ...waiting, run: { ...waiting.run, unread: false } }));
  return {
    rows: [...unread, ...kept].sort((a, b) => Date.parse(a.since) - Date.parse(b.since)),
    isReplying: (waiting: Waiting) => open.some(isOf(waiting)),
    setReplying: (waiting: Waiting, isOpen: boolean) =>
      setOpen((before) => [...before.filter((other) => !isOf(waiting)(other)), ...(isOpen ? [waiting] : [])]),
  };
}
