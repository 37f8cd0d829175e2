import { useState } from "react";
import { useProjectNames } from "../api/projects";
import { useWaiting } from "../api/queries";
import { Button, Loaded, Section } from "../ui";
import { AskCard } from "./AskCard";

const pageSize = 10;

/** What waits for a person: all of it, or that of some runs. It takes no room if nothing does. */
export function Asks({ among }: { among?: readonly { id: string }[] }) {
  const query = useWaiting();
  const [limit, setLimit] = useState(pageSize);
  const asks = query.data?.flatMap(({ ask, run }) => (ask && (among?.some(({ id }) => id === run.id) ?? true) ? { ask, run } : [])) ?? [];
  const nameOf = useProjectNames(asks.map(({ run }) => run.project));
  if (asks.length === 0 && !query.error) return null;
  return (
    <Section title="Needs you">
      <Loaded query={query}>
        {() => asks.slice(0, limit).map(({ ask, run }) => <AskCard key={ask.id} ask={ask} run={run} project={nameOf(run.project)} />)}
      </Loaded>
      {asks.length > limit && <Button onClick={() => setLimit(limit + pageSize)}>Show more of the {asks.length}</Button>}
    </Section>
  );
}
