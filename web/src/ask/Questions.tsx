import { useId, useState } from "react";
import type { Answer, Schemas } from "../api/types";
import { Button } from "../ui";

interface Reply {
  option?: string;
  typed: string;
}

export function Questions({ questions, onAnswer }: { questions: Schemas["Question"][]; onAnswer: (answer: Answer) => void }) {
  const [drafts, setDrafts] = useState<Partial<Record<number, Reply>>>({});
  const replies = questions.map((_, i) => drafts[i]?.option ?? drafts[i]?.typed.trim() ?? "");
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
          reply={drafts[i] ?? { typed: "" }}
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
  return (
    <fieldset className="min-w-0">
      <legend className="mb-2 font-medium whitespace-pre-wrap wrap-anywhere">{question.text}</legend>
      <div className="grid gap-2 sm:grid-cols-2">
        {question.options?.map(({ label, description }, i) => (
          <label
            key={i}
            className="flex cursor-pointer items-start gap-2.5 rounded-lg border border-edge bg-well px-3 py-2 has-checked:border-accent"
          >
            <input
              type="radio"
              name={name}
              checked={reply.option === label}
              onChange={() => onChange({ ...reply, option: label })}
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
          onChange={(event) => onChange({ typed: event.target.value })}
          className="control col-span-full"
        />
      </div>
    </fieldset>
  );
}
