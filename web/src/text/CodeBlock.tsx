import { useState } from "react";
import { cx } from "../lib/cx";
import { count } from "../lib/figures";
import { Button } from "../ui";
import { stretches } from "./diff";

const firstCharacters = 20_000;

const looks = { added: "bg-good/10 text-good", removed: "bg-bad/10 text-bad", hunk: "text-info", plain: undefined };

/** Foreign text as it is, in colour if it is a diff. */
export function CodeBlock({ label, text, failed = false }: { label: string; text: string; failed?: boolean }) {
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? text : text.slice(0, firstCharacters);
  return (
    <div className="space-y-2">
      <pre
        role="group"
        aria-label={label}
        tabIndex={0}
        className={cx(
          "max-h-96 overflow-y-auto rounded-lg border bg-black/50 py-2.5 text-xs/5 whitespace-pre-wrap wrap-anywhere",
          failed && "border-bad/25 text-bad",
        )}
      >
        {stretches(shown).map((stretch, i) => (
          <span key={i} className={cx("block px-3", looks[stretch.kind])}>
            {stretch.text}
          </span>
        ))}
      </pre>
      {shown.length < text.length && <Button onClick={() => setWhole(true)}>Show all {count(text.length)} characters</Button>}
    </div>
  );
}
