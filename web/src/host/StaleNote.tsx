import { Unplug } from "lucide-react";
import { Link } from "wouter";
import { useNow } from "../lib/hooks";
import { useStaleHost } from "./queries";
import { staleNote } from "./stale";

/** Says since when a host's runs are out of date. It shows nothing while they are not. */
export function StaleNote({ host }: { host: string | undefined }) {
  const stale = useStaleHost(host);
  const now = useNow(stale !== undefined, 30_000);
  if (!stale) return null;
  return (
    <p role="status" className="flex items-start gap-2 text-warn">
      <Unplug size={14} className="mt-0.75 shrink-0" />
      <span className="min-w-0 wrap-anywhere">
        {staleNote(stale, now)}{" "}
        <Link href="/machines" className="underline underline-offset-2">
          See why
        </Link>
      </span>
    </p>
  );
}
