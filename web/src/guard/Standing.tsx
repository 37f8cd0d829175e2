import { TriangleAlert } from "lucide-react";
import type { SessionGuard } from "../api/types";
import { compact, cost, countedTokens, dollars, plural, spent } from "../lib/figures";
import { dateTime } from "../lib/time";
import { LimitMeter } from "../ui";

function stateOf({ state, reason = "", own, gaps }: SessionGuard): [text: string, color: string] {
  if (state === "off") return [own ? "Off, for this session alone" : "No guard", "text-soft"];
  if (state === "holding") return [`Held until you answer: ${reason}`, "text-warn"];
  if (state === "over") return [`At its ${reason}`, "text-bad"];
  return gaps ? ["Not enforced in full", "text-warn"] : ["Within its limits", "text-good"];
}

/** What the meters leave unsaid. */
function terms({ guard, own, since }: SessionGuard): string {
  if (!since) return "Only the day's cost limits it.";
  return [
    guard.max_depth && `At most ${plural(guard.max_depth, "level")} of subagents.`,
    guard.max_repeats && `At most ${plural(guard.max_repeats, "repeat")} of a call.`,
    `At a limit, it ${guard.action ?? "ask"}s.`,
    `${own ? "Set for this session" : "From the settings"}, and counts since ${dateTime(since)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** How a session stands with its guard, what of it cannot be enforced, and its use of each limit. */
export function Standing({ session }: { session: SessionGuard }) {
  const { guard, usage, gaps } = session;
  const [state, color] = stateOf(session);
  return (
    <div className="space-y-3.5">
      <p className={`font-medium wrap-anywhere ${color}`}>{state}</p>
      {gaps && (
        <ul aria-label="Gaps" className="space-y-1.5 text-xs text-warn">
          {gaps.map((gap) => (
            <li key={gap} className="flex gap-2 wrap-anywhere">
              <TriangleAlert size={13} className="mt-0.5 shrink-0" />
              {gap}
            </li>
          ))}
        </ul>
      )}
      <LimitMeter label="Tokens" used={countedTokens(usage)} limit={guard.max_tokens} format={compact} />
      <LimitMeter label="Cost" used={spent(usage)} usedText={cost(usage)} limit={guard.max_cost} format={dollars} />
      <LimitMeter label="Subagents in all" used={session.subagents} limit={guard.max_subagents} format={String} />
      <LimitMeter label="Subagents at once" used={session.live_subagents} limit={guard.max_live_subagents} format={String} isSoft />
      {session.state !== "off" && <p className="text-xs text-muted">{terms(session)}</p>}
    </div>
  );
}
