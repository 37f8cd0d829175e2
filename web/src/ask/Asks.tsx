import { useState } from "react";
import { useProjectNames } from "../api/projects";
import { useWaiting } from "../api/queries";
import { useParam } from "../lib/url";
import { Button, Loaded, Section } from "../ui";
import { AskCard } from "./AskCard";
import { LinkedAsk } from "./LinkedAsk";

const pageSize = 10;

/** What waits for a person: all of it, or that of some runs. It takes no room if nothing does. `?ask=ID` singles one out. */
export function Asks({ among }: { among?: readonly { id: string }[] }) {
  const query = useWaiting();
  const [limit, setLimit] = useState(pageSize);
  const asks = query.data?.flatMap(({ ask, run }) => (ask && (among?.some(({ id }) => id === run.id) ?? true) ? { ask, run } : [])) ?? [];
  const nameOf = useProjectNames(asks.map(({ run }) => run.project));
  const [linked] = useParam("ask");
  const linkedAt = asks.findIndex(({ ask }) => ask.id === linked);
  const shown = Math.max(limit, linkedAt + 1);
  return (
    <>
      {linked && query.data && linkedAt < 0 && <LinkedAsk id={linked} />}
      {(asks.length > 0 || query.error) && (
        <Section title="Needs you">
          <Loaded query={query}>
            {() =>
              asks
                .slice(0, shown)
                .map(({ ask, run }) => <AskCard key={ask.id} ask={ask} run={run} project={nameOf(run.project)} isLinked={ask.id === linked} />)
            }
          </Loaded>
          {asks.length > shown && <Button harmless onClick={() => setLimit(shown + pageSize)}>Show more of the {asks.length}</Button>}
        </Section>
      )}
    </>
  );
}
