import type { Schemas } from "../../api/types";
import { count, plural } from "../../lib/figures";
import { Meter } from "../../ui";

/** Says why hits may be missing, if they may. */
export function IndexNote({ index: { complete, done, total, problem, unreadable } }: { index: Schemas["SearchIndex"] }) {
  return (
    <>
      {!complete && (
        <div role="status" className="space-y-2 rounded-xl border border-amber/50 bg-amber/8 px-4 py-3">
          <p>
            <span className="font-medium text-warn">The index is incomplete, so hits may be missing.</span>{" "}
            <span className="text-soft">{total > 0 ? `It has ${count(done)} of ${plural(total, "run")}.` : !problem && "The history is read first."}</span>
          </p>
          {problem && <p className="wrap-anywhere">{problem}</p>}
          {total > 0 && <Meter share={done / total} color="bg-amber" />}
        </div>
      )}
      {unreadable ? <p className="text-xs text-muted">Of {plural(unreadable, "run")} only previews are searched: covey cannot read the transcript.</p> : null}
    </>
  );
}
