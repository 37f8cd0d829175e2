import type { Answer, Schemas } from "../api/types";
import { Badge, Button } from "../ui";

/** Why no rule has answered an ask, and the offer to allow its like. */
export function Ruling({ ruling: { finding, reason, like }, onAnswer }: { ruling: Schemas["Ruling"]; onAnswer: (answer: Answer) => void }) {
  return (
    <>
      {like && (
        <div className="flex flex-wrap items-center gap-2">
          <Button onClick={() => onAnswer({ allow: true, like: true })}>Allow the like for this tree</Button>
          {like.map(({ tool, match }) => (
            <span key={match} className="flex min-w-0 items-center gap-1.5">
              <Badge>{tool}</Badge>
              <code className="text-xs wrap-anywhere">{match}</code>
            </span>
          ))}
        </div>
      )}
      {reason && <p className={`text-xs wrap-anywhere ${finding === "unsure" ? "text-warn" : "text-soft"}`}>No rule decides this: {reason}.</p>}
    </>
  );
}
