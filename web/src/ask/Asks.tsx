import { useState } from "react";
import { useAsks } from "../api/queries";
import { Button, Loaded, Section } from "../ui";
import { AskCard } from "./AskCard";

const pageSize = 10;

/** What waits for a person: all of it, or that of some runs. It takes no room if nothing does. */
export function Asks({ among }: { among?: readonly { id: string }[] }) {
  const query = useAsks();
  const [limit, setLimit] = useState(pageSize);
  const asks = query.data?.filter((ask) => among?.some((run) => run.id === ask.run_id) ?? true) ?? [];
  if (asks.length === 0 && !query.error) return null;
  return (
    <Section title="Needs you">
      <Loaded query={query}>{() => asks.slice(0, limit).map((ask) => <AskCard key={ask.id} ask={ask} />)}</Loaded>
      {asks.length > limit && <Button onClick={() => setLimit(limit + pageSize)}>Show more of the {asks.length}</Button>}
    </Section>
  );
}
