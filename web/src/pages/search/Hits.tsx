import { CornerDownRight } from "lucide-react";
import { Link } from "wouter";
import { useProjectNames } from "../../api/projects";
import { useRunPages } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { HostTag } from "../../host/HostTag";
import { useNow } from "../../lib/hooks";
import { idOf, stepPath } from "../../lib/runs";
import { ago, dateTime } from "../../lib/time";
import { PickUp } from "../../run/PickUp";
import { Badge } from "../../ui";

type Hit = Schemas["SearchHit"];

const kindNames: Partial<Record<string, string>> = { message: "reply" };

export function Hits({ hits }: { hits: readonly Hit[] }) {
  const now = useNow(true, 30_000);
  const nameOf = useProjectNames(hits.map((hit) => hit.project));
  const live = useRunPages({}).data?.map(idOf);
  return (
    <ol aria-label="Hits" className="divide-y">
      {hits.map((hit) => (
        <li key={`${hit.run_id} ${hit.step_id}`} className="flex flex-wrap items-start gap-2 px-4 py-3 transition-colors hover:bg-card">
          <Link href={stepPath(hit.run_id, hit.step_id)} className="block min-w-0 flex-1 basis-80 space-y-1 outline-offset-4">
            <span className="flex flex-wrap items-center gap-x-2.5 gap-y-0.5 text-xs text-muted">
              <span className="flex max-w-full items-center gap-1.5 text-sm font-medium text-ink">
                {hit.parent_id && <CornerDownRight size={12} role="img" aria-label="Sub-task" className="shrink-0 text-muted" />}
                <span className="truncate">{hit.title || "(untitled)"}</span>
              </span>
              <Badge>{kindNames[hit.kind] ?? hit.kind}</Badge>
              <HostTag of={hit} />
              <span>{hit.harness}</span>
              <span title={hit.project} className="truncate">
                {nameOf(hit.project)}
              </span>
              <time dateTime={hit.time} title={dateTime(hit.time)}>
                {ago(now - Date.parse(hit.time))}
              </time>
            </span>
            <Snippet hit={hit} />
          </Link>
          <PickUp id={hit.run_id} variant="ghost" isOffered={live !== undefined && !live.includes(hit.run_id)} />
        </li>
      ))}
    </ol>
  );
}

function Snippet({ hit }: { hit: Hit }) {
  return (
    <span className={`block text-soft wrap-anywhere ${hit.kind === "tool" ? "font-mono text-xs/5" : ""}`}>
      {hit.snippet_parts.map(({ text, match }, i) =>
        match ? (
          <mark key={i} className="rounded-xs bg-accent/30 text-tint">
            {text}
          </mark>
        ) : (
          text
        ),
      )}
    </span>
  );
}
