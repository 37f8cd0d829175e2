import { Code } from "lucide-react";
import { lazy, memo, Suspense, useState } from "react";
import { Button, Card, CopyButton } from "../ui";
import { CodeBlock } from "./CodeBlock";

const Plain = ({ text }: { text: string }) => <p className="leading-relaxed whitespace-pre-wrap wrap-anywhere">{text}</p>;

// The script cannot be fetched while the daemon is away, and the text is legible without it.
const Markdown = lazy(() => import("./Markdown").catch(() => ({ default: Plain })));

// Parsing more than this would hold up the page.
const maxMarkdownLength = 30_000;

interface Props {
  label: string;
  text: string;
}

/** A model's reply or plan, with a way to see and to copy it as it was written. */
export const Prose = memo(function Prose({ label, text }: Props) {
  const [showsRaw, setShowsRaw] = useState(false);
  const isTooLong = text.length > maxMarkdownLength;
  return (
    <div className="flow-root">
      <div className="-mt-1.5 flex justify-end text-xs sm:float-right sm:ml-3">
        {!isTooLong && (
          <Button variant="ghost" icon={Code} aria-pressed={showsRaw} className="aria-pressed:bg-edge" onClick={() => setShowsRaw(!showsRaw)}>
            Raw
          </Button>
        )}
        <CopyButton variant="ghost" text={text} />
      </div>
      {isTooLong ? (
        <div className="clear-both">
          <CodeBlock label={label} text={text} />
        </div>
      ) : showsRaw ? (
        <pre className="text-xs/5 whitespace-pre-wrap wrap-anywhere">{text}</pre>
      ) : (
        <Suspense fallback={<Plain text={text} />}>
          <Markdown text={text} />
        </Suspense>
      )}
    </div>
  );
});

/** The same in a card that scrolls if the text is long. */
export function ProseCard({ label, text }: Props) {
  return (
    <Card role="group" aria-label={label} tabIndex={0} className="max-h-80 overflow-y-auto p-4">
      <Prose label={label} text={text} />
    </Card>
  );
}
