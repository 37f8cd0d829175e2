import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import { markRead } from "../api/queries";
import type { RunDetail } from "../api/types";
import { useIsVisible } from "../lib/hooks";
import { isUnreadHere } from "../lib/runs";

/** Marks a run as read while it is shown in a tab that is in view, also when a turn ends meanwhile. */
export function useMarkRead(run: RunDetail | undefined) {
  const isVisible = useIsVisible();
  const { mutate } = useMutation({ mutationFn: markRead });
  const id = run && isUnreadHere(run) ? run.id : undefined;
  const since = run?.status_since;
  useEffect(() => {
    if (id && isVisible) mutate(id);
  }, [id, since, isVisible, mutate]);
}
