import { lazy, memo, Suspense } from "react";
import { CodeBlock } from "./CodeBlock";

const Markdown = lazy(() => import("./Markdown"));

// Parsing more than this would hold up the page.
const longestMarkdown = 30_000;

/** A model's reply or plan. */
export const Prose = memo(function Prose({ label, text }: { label: string; text: string }) {
  if (text.length > longestMarkdown) return <CodeBlock label={label} text={text} />;
  return (
    <Suspense fallback={<p className="leading-relaxed whitespace-pre-wrap wrap-anywhere">{text}</p>}>
      <Markdown text={text} />
    </Suspense>
  );
});
