import { useEffect, useMemo, useRef, useState } from "react";
import { useSteps } from "../api/queries";
import type { Run, RunDetail, Step } from "../api/types";
import { count, plural } from "../lib/figures";
import { useFolds } from "../lib/folds";
import { hasEnded, idOf } from "../lib/runs";
import { useChoice, useParam } from "../lib/url";
import { currentVisit } from "../lib/visits";
import { Card, Empty, ErrorNote, Loaded, Loading, SearchBox, Section, Segmented, VirtualList } from "../ui";
import { selectSteps, stepFilters } from "./filter";
import { StepRow } from "./StepRow";
import { useFoundSteps } from "./useFoundSteps";

interface Props {
  run: RunDetail;
  hrefOf: (run: Run) => string;
}

export function Trace({ run, hrefOf }: Props) {
  const steps = useSteps(run.id);
  return (
    <Section title="Trace" aside={steps.data && plural(steps.data.length, "step")}>
      <Card>
        <Loaded query={steps}>
          {(all) =>
            all.length > 0 ? (
              <Steps run={run} hrefOf={hrefOf} steps={all} />
            ) : (
              <Empty title={hasEnded(run.status) ? "This run left no steps" : "No steps yet"} />
            )
          }
        </Loaded>
      </Card>
    </Section>
  );
}

function Steps({ run, hrefOf, steps }: Props & { steps: Step[] }) {
  const [filter, setFilter] = useChoice("steps", stepFilters);
  const [search, setSearch] = useParam("find");
  const [open, toggle] = useFolds("step");
  const linked = [...open].at(-1);
  const wanted = search.trim();
  const found = useFoundSteps(run.id, wanted);
  const shown = useMemo(() => selectSteps(steps, filter, wanted, found.data), [steps, filter, wanted, found.data]);
  const [startAt] = useState(() => shown.findIndex((step) => step.id === linked));

  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (startAt >= 0 && !currentVisit().isReturn) box.current?.scrollIntoView({ block: "nearest" });
  }, [startAt]);

  return (
    <div ref={box} className="scroll-my-12">
      <div className="flex flex-wrap items-center gap-2 border-b p-2.5">
        <SearchBox label="Find in steps" value={search} onChange={setSearch} />
        <Segmented label="Steps to show" options={stepFilters} value={filter} onChange={setFilter} />
      </div>
      {found.error && (
        <div className="border-b px-3 py-2">
          <ErrorNote error={found.error} />
        </div>
      )}
      {shown.length === 0 && found.isLoading ? (
        <Loading />
      ) : shown.length === 0 ? (
        <Empty title={`None of the ${count(steps.length)} steps match`} />
      ) : (
        <VirtualList
          label="Steps"
          items={shown}
          keyOf={idOf}
          rowHeight={34}
          startAt={startAt}
          follow={!hasEnded(run.status) && open.size === 0}
        >
          {(step) => (
            <StepRow
              run={run}
              step={step}
              hrefOf={hrefOf}
              open={open.has(step.id)}
              onToggle={() => toggle(step.id)}
            />
          )}
        </VirtualList>
      )}
    </div>
  );
}
