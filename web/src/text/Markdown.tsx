import type { ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";
import { literal } from "./literal";

const Heading = ({ children }: { children?: ReactNode }) => (
  <p>
    <strong>{children}</strong>
  </p>
);

// A transcript is untrusted text: it gets no links, images or controls, and no place in the page's outline.
const components: Components = {
  a: ({ href, children }) =>
    href && href !== children ? (
      <>
        {children} ({href})
      </>
    ) : (
      children
    ),
  img: ({ alt, src }) => `[image: ${[alt, src].filter(Boolean).join(" ")}]`,
  input: ({ checked }) => (checked ? "[x]" : "[ ]"),
  h1: Heading,
  h2: Heading,
  h3: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
};

export default function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[[gfm, { singleTilde: false }], literal]} components={components} urlTransform={(url) => url}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
