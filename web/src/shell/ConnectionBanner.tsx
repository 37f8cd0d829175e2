import { Unplug } from "lucide-react";
import { useEffect } from "react";
import { type Connection, isDisconnected } from "../api/live";

export function ConnectionBanner({ connection }: { connection: Connection }) {
  // The server keeps the last page that it has refused, so signing in from this tab leads back here too.
  useEffect(() => {
    if (connection === "unauthorized") fetch(location.href, { headers: { accept: "text/html" } }).catch(() => undefined);
  }, [connection]);
  if (!isDisconnected(connection)) return null;
  const command = <code className="rounded bg-well px-1.5 py-0.5 text-xs whitespace-nowrap">covey web</code>;
  return (
    <div
      role="alert"
      className="sticky top-0 z-30 flex items-center gap-2.5 border-b border-amber/35 bg-notice px-4 py-2 text-warn md:px-10"
    >
      <Unplug size={14} className="shrink-0" />
      {connection === "dropped" ? (
        <p>Connection lost: this page is out of date. If covey has stopped or restarted, run {command} and the page reconnects.</p>
      ) : (
        <p>This browser is signed out. Run {command} and open the address that it prints for {location.host}; this page then resumes.</p>
      )}
    </div>
  );
}
