import { lazy, memo, Suspense } from "react";
import { Card } from "../ui";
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

/** A model's reply or plan. */
export const Prose = memo(function Prose({ label, text }: Props) {
  if (text.length > maxMarkdownLength) return <CodeBlock label={label} text={text} />;
  return (
    <Suspense fallback={<Plain text={text} />}>
      <Markdown text={text} />
    </Suspense>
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
