import { ShieldAlert } from "lucide-react";
import { useState } from "react";
import type { Answer, Schemas } from "../api/types";
import { Button, ConfirmButton } from "../ui";

interface Props {
  onAnswer: (answer: Answer) => void;
}

/** Allows one call, or denies it with an optional reason. */
export function Decision({ onAnswer }: Props) {
  const [message, setMessage] = useState("");
  return (
    <form
      className="flex flex-wrap gap-2"
      onSubmit={(event) => {
        event.preventDefault();
        onAnswer({ allow: false, message: message.trim() });
      }}
    >
      <Button variant="primary" onClick={() => onAnswer({ allow: true })}>
        Allow
      </Button>
      <Button type="submit">Deny</Button>
      <div className="min-w-40 flex-1 sm:max-w-sm">
        <input
          aria-label="Reason for denying"
          placeholder="If you deny, say why"
          value={message}
          onChange={(event) => setMessage(event.target.value)}
          className="control"
        />
      </div>
    </form>
  );
}

/** The choices of a dialog on a harness's screen. */
export function Choices({ choices, onAnswer }: Props & { choices: Schemas["Choice"][] }) {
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
