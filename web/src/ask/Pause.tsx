import type { Answer, Ask } from "../api/types";
import { ProseCard } from "../text/Prose";
import { Button } from "../ui";

const effects: Partial<Record<string, string>> = {
  continue: "Later steps get the result as it is.",
  retry: "The step runs again.",
  skip: "Later steps go on without a result.",
  stop: "The workflow is cancelled, and can be resumed.",
};

/** A workflow that waits after a step: how the step ended, its result, and what may follow. */
export function Pause({ ask: { summary, detail = "", actions = [] }, onAnswer }: { ask: Ask; onAnswer: (answer: Answer) => void }) {
  const result = detail.replace(summary, "").trim();
  return (
    <>
      <p className="font-medium wrap-anywhere">{summary}</p>
      {result && <ProseCard label="The step's result" text={result} />}
      <div className="grid gap-x-6 gap-y-2 sm:grid-cols-2">
        {actions.map(({ label, effect }, i) => (
          <p key={label} className="flex items-center gap-3">
            <Button variant={effect === "allow" ? "primary" : "secondary"} className="w-22 capitalize" onClick={() => onAnswer({ action: i + 1 })}>
              {label}
            </Button>
            <span className="text-xs text-soft">{effects[label]}</span>
          </p>
        ))}
      </div>
    </>
  );
}
