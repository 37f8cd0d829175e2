import { TriangleAlert } from "lucide-react";
import type { Check } from "../api/types";
import { Output } from "../text/Output";
import { Badge } from "../ui";

const tones = { pending: "plain", running: "accent", passed: "good", failed: "bad" } as const;

const touchedWarning = (files: string[]) => `The work changes what defines its check: ${files.join(", ")}.`;

export function CheckBadge({ check: { status, command, touched } }: { check: Check }) {
  return (
    <Badge tone={touched && status === "passed" ? "warn" : tones[status]} title={touched ? touchedWarning(touched) : command}>
      check {status}
      {touched && <TriangleAlert size={11} role="img" aria-label="but the work changes the check" />}
    </Badge>
  );
}

/** A check's verdict and command, with the end of its last output. `isBrief` leaves out that of a success. */
export function CheckDetail({ check, isBrief = false }: { check: Check; isBrief?: boolean }) {
  const { command, attempts, failure, output, status, touched } = check;
  return (
    <div className="space-y-2.5">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1 text-xs">
        <CheckBadge check={check} />
        <code className="line-clamp-3 min-w-0 wrap-anywhere">{command}</code>
        {attempts > 1 && <span className="text-muted">ran {attempts} times</span>}
        {failure && <span className="text-bad">{status === "failed" ? failure : `last time: ${failure}`}</span>}
      </div>
      {touched && <p className="text-xs text-warn wrap-anywhere">{touchedWarning(touched)}</p>}
      {output && (failure || !isBrief) && <Output label="The end of the check's output" text={output} />}
    </div>
  );
}
