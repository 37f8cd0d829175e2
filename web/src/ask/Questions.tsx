import { useId } from "react";
import type { Answer, Schemas } from "../api/types";
import { useKept } from "../lib/kept";
import { Button } from "../ui";

interface Reply {
  labels: readonly string[];
  typed: string;
}

const blank: Reply = { labels: [], typed: "" };
const noReplies: Partial<Record<number, Reply>> = {};

/** A question that takes one answer has either a label or typed text. */
const textOf = ({ labels, typed }: Reply, { multiple }: Schemas["Question"]) =>
  [...labels, typed.trim()]
    .filter(Boolean)
    .slice(0, multiple ? undefined : 1)
    .join(", ");

export function Questions({ askId, questions, onAnswer }: { askId: string; questions: Schemas["Question"][]; onAnswer: (answer: Answer) => void }) {
  const [drafts, setDrafts] = useKept(`replies\n${askId}`, noReplies);
  const replies = questions.map((question, i) => textOf(drafts[i] ?? blank, question));
  return (
    <form
      className="space-y-4"
      onSubmit={(event) => {
        event.preventDefault();
        onAnswer({ allow: true, replies });
      }}
    >
      {questions.map((question, i) => (
        <Question
          key={i}
          question={question}
          reply={drafts[i] ?? blank}
          onChange={(reply) => setDrafts({ ...drafts, [i]: reply })}
        />
      ))}
      <div className="flex gap-2">
        <Button type="submit" variant="primary" disabled={replies.includes("")}>
          Answer
        </Button>
        <Button onClick={() => onAnswer({ allow: false })}>Decline</Button>
      </div>
    </form>
  );
}

function Question({ question, reply, onChange }: { question: Schemas["Question"]; reply: Reply; onChange: (reply: Reply) => void }) {
  const name = useId();
  const { multiple, options = [] } = question;
  const toggled = (label: string) => options.map((each) => each.label).filter((each) => reply.labels.includes(each) !== (each === label));
  return (
    <fieldset className="min-w-0">
      <legend className="mb-2 font-medium whitespace-pre-wrap wrap-anywhere">
        {question.text}
        {multiple && <span className="font-normal text-soft"> Choose any.</span>}
      </legend>
      <div className="grid gap-2 sm:grid-cols-2">
        {options.map(({ label, description }, i) => (
          <label
            key={i}
            data-acts
            className="flex cursor-pointer items-start gap-2.5 rounded-lg border border-edge bg-well px-3 py-2 has-checked:border-accent"
          >
            <input
              type={multiple ? "checkbox" : "radio"}
              name={name}
              checked={reply.labels.includes(label)}
              onChange={() => onChange({ ...reply, labels: multiple ? toggled(label) : [label] })}
              className="mt-1"
            />
            <span className="min-w-0 wrap-anywhere">
              {label}
              {description && <span className="block text-xs text-muted">{description}</span>}
            </span>
          </label>
        ))}
        <input
          aria-label={`Your own answer to: ${question.text}`}
          placeholder="Type an answer"
          value={reply.typed}
          onChange={(event) => onChange({ labels: multiple ? reply.labels : [], typed: event.target.value })}
          className="control col-span-full"
        />
      </div>
    </fieldset>
  );
}
