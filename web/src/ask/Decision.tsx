import type { Answer } from "../api/types";
import { useKept } from "../lib/kept";
import { Button } from "../ui";

/** Allows one call, or denies it with an optional reason. */
export function Decision({ askId, onAnswer }: { askId: string; onAnswer: (answer: Answer) => void }) {
  const [message, setMessage] = useKept(`denial\n${askId}`, "");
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
