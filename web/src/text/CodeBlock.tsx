import { useState } from "react";
import { cx } from "../lib/cx";
import { count } from "../lib/figures";
import { Button } from "../ui";
import { diffSegments } from "./diff";

const previewLength = 20_000;

const styles = { added: "bg-good/10 text-good", removed: "bg-bad/10 text-bad", hunk: "text-info", plain: undefined };

/** Untrusted text as it is, in colour if it is a diff. */
export function CodeBlock({ label, text, failed = false }: { label: string; text: string; failed?: boolean }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? text : text.slice(0, previewLength);
  return (
    <div className="space-y-2">
      <pre
        role="group"
        aria-label={label}
        tabIndex={0}
        className={cx(
          "max-h-96 overflow-y-auto rounded-lg border bg-well py-2.5 text-xs/5 whitespace-pre-wrap wrap-anywhere",
          failed && "border-bad/25 text-bad",
        )}
      >
        {diffSegments(shown).map((segment, i) => (
          <span key={i} className={cx("block px-3", styles[segment.kind])}>
            {segment.text}
          </span>
        ))}
      </pre>
      {shown.length < text.length && <Button harmless onClick={() => setShowsAll(true)}>Show all {count(text.length)} characters</Button>}
    </div>
  );
}
