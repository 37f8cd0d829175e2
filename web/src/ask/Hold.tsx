import { ShieldAlert } from "lucide-react";
import type { Answer, Ask } from "../api/types";
import { Button, ConfirmButton } from "../ui";

const effects: Partial<Record<string, string>> = {
  allow: "The guard asks again when that is used.",
  other: "The guard is turned off for this session.",
  deny: "The turn ends, and the conversation is kept.",
};

/** A model call that a guard holds: the limit that was reached, and what may follow. */
export function Hold({ ask: { summary, detail = "", actions = [] }, onAnswer }: { ask: Ask; onAnswer: (answer: Answer) => void }) {
  const more = detail.replace(summary, "").trim();
  return (
    <>
      <p className="font-medium wrap-anywhere first-letter:uppercase">{summary}</p>
      {more && <p className="whitespace-pre-line text-soft wrap-anywhere">{more}</p>}
      <div className="space-y-2">
        {actions.map(({ label, risk, effect }, i) => {
          const choose = () => onAnswer({ action: i + 1 });
          const name = label.replace(/^./, (first) => first.toUpperCase());
          return (
            <p key={label} className="flex flex-wrap items-center gap-x-3 gap-y-1">
              {risk === "high" ? (
                <ConfirmButton variant="danger" icon={ShieldAlert} className="w-48" question={`${name}?`} onConfirm={choose}>
                  {name}
                </ConfirmButton>
              ) : (
                <Button variant={effect === "allow" ? "primary" : "secondary"} className="w-48" onClick={choose}>
                  {name}
                </Button>
              )}
              <span className="text-xs text-soft">{effects[effect]}</span>
            </p>
          );
        })}
      </div>
    </>
  );
}
