import { ShieldAlert } from "lucide-react";
import type { Answer, Schemas } from "../api/types";
import { Button, ConfirmButton } from "../ui";

/** The choices of a dialog on a harness's screen. */
export function Choices({ choices, onAnswer }: { choices: Schemas["Choice"][]; onAnswer: (answer: Answer) => void }) {
  return (
    <div className="flex flex-wrap gap-2">
      {choices.map(({ label, risk, effect }, i) => {
        const choose = () => onAnswer({ action: i + 1 });
        return risk === "high" ? (
          <ConfirmButton key={i} variant="danger" icon={ShieldAlert} question={`High risk: ${label}`} onConfirm={choose}>
            {label}
          </ConfirmButton>
        ) : (
          <Button key={i} variant={effect === "allow" ? "primary" : "secondary"} onClick={choose}>
            {label}
          </Button>
        );
      })}
    </div>
  );
}
