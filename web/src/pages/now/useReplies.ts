import type { Waiting } from "../../api/types";
import { useKept } from "../../lib/kept";

const none: readonly Waiting[] = [];

const isOf = (waiting: Waiting) => (other: Waiting) => other.run.id === waiting.run.id;

/** Adds to the unread runs those whose reply box is open, though they have been read elsewhere since. */
export function useReplies(unread: readonly Waiting[]) {
  const [open, setOpen] = useKept("open replies", none);
  const kept = open.filter((waiting) => !unread.some(isOf(waiting))).map((waiting) => ({ ...waiting, run: { ...waiting.run, unread: false } }));
  return {
    rows: [...unread, ...kept].sort((a, b) => Date.parse(a.since) - Date.parse(b.since)),
    isReplying: (waiting: Waiting) => open.some(isOf(waiting)),
    setReplying: (waiting: Waiting, isOpen: boolean) =>
      setOpen((before) => [...before.filter((other) => !isOf(waiting)(other)), ...(isOpen ? [waiting] : [])]),
  };
}
