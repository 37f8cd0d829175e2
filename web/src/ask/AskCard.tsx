import { TriangleAlert } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link } from "wouter";
import { api, unwrap } from "../api/client";
import { useAction } from "../api/queries";
import type { Answer, Ask, Run } from "../api/types";
import { HostTag } from "../host/HostTag";
import { useStaleHost } from "../host/queries";
import { StaleNote } from "../host/StaleNote";
import { useNow } from "../lib/hooks";
import { actorName, runName, runPath } from "../lib/runs";
import { formatDuration } from "../lib/time";
import { CodeBlock } from "../text/CodeBlock";
import { Prose } from "../text/Prose";
import { Badge, Button, ErrorNote } from "../ui";
import { Choices } from "./Choices";
import { Circumstances } from "./Circumstances";
import { Decision } from "./Decision";
import { Hold } from "./Hold";
import { Pause } from "./Pause";
import { Questions } from "./Questions";
import { Ruling } from "./Ruling";
import { toolOf } from "./tool";

interface Props {
  ask: Ask;
  run: Run;
  project: string;
  /** The page was opened for this ask. */
  isLinked: boolean;
}

export function AskCard({ ask, run, project, isLinked }: Props) {
  const now = useNow();
  const isStale = useStaleHost(ask.host) !== undefined;
  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    if (!isLinked) return;
    card.current?.focus({ preventScroll: true });
    card.current?.scrollIntoView();
  }, [isLinked]);
  const answering = useAction((body: Answer) => unwrap(api.POST("/api/v1/asks/{ref}/answer", { params: { path: { ref: ask.id } }, body })));
  return (
    <article
      ref={card}
      id={`ask-${ask.id}`}
      tabIndex={-1}
      aria-label={`${ask.kind}: ${ask.summary}`}
      aria-current={isLinked || undefined}
      className="animate-appear scroll-mt-32 space-y-3 rounded-xl border border-l-4 border-amber bg-notice p-4 aria-[current]:ring-2 aria-[current]:ring-accent"
    >
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        <TriangleAlert size={15} className="text-warn" />
        <span className="font-medium text-warn capitalize">{ask.kind}</span>
        {toolOf(ask) && <Badge>{toolOf(ask)}</Badge>}
        <Link href={runPath(run)} className="max-w-full truncate link">
          {runName(run)}
        </Link>
        <HostTag of={run} />
        <span className="text-xs text-soft wrap-anywhere">{[actorName(run), run.harness, project, run.branch].filter(Boolean).join(" · ")}</span>
        <span className="figure text-soft sm:ml-auto">waiting {formatDuration(now - Date.parse(ask.created_at))}</span>
      </div>
      <StaleNote host={ask.host} />
      <fieldset disabled={isStale || answering.isPending || answering.isSuccess} className="min-w-0 space-y-3">
        <AskForm ask={ask} onAnswer={answering.mutate} />
      </fieldset>
      <ErrorNote error={answering.error} />
    </article>
  );
}

function AskForm({ ask, onAnswer }: { ask: Ask; onAnswer: (answer: Answer) => void }) {
  const text = ask.detail || ask.summary;
  if (ask.kind === "question") return <Questions askId={ask.id} questions={ask.questions ?? [{ text }]} onAnswer={onAnswer} />;
  if (ask.kind === "guard") return <Hold ask={ask} onAnswer={onAnswer} />;
  if (ask.kind === "pause") return <Pause ask={ask} onAnswer={onAnswer} />;
  return (
    <>
      {!text.replace(/\s+/g, " ").includes(ask.summary.replace(/…$/, "")) && <p className="wrap-anywhere">{ask.summary}</p>}
      <Circumstances input={ask.input} />
      {ask.kind === "plan" ? <Prose label="Plan" text={text} /> : <CodeBlock label="Request" text={text} />}
      {ask.kind === "dialog" && (
        <p className="text-soft">
          covey does not know this dialog{ask.actions ? ", or what its choices do." : ": answer it in its own terminal."}
        </p>
      )}
      <AskButtons ask={ask} onAnswer={onAnswer} />
      {ask.ruling && <Ruling ruling={ask.ruling} onAnswer={onAnswer} />}
    </>
  );
}

function AskButtons({ ask, onAnswer }: { ask: Ask; onAnswer: (answer: Answer) => void }) {
  if (ask.kind === "error") return <Button onClick={() => onAnswer({ allow: true })}>Dismiss</Button>;
  if (ask.actions) return <Choices choices={ask.actions} onAnswer={onAnswer} />;
  if (ask.kind === "dialog") return null;
  return <Decision askId={ask.id} onAnswer={onAnswer} />;
}
