import { useEffect, useMemo, useRef, useState } from "react";
import type { Run, RunDetail } from "../api/types";
import { useIsReachable, useStaleHost } from "../host/queries";
import { cx } from "../lib/cx";
import { count, plural } from "../lib/figures";
import { useFolds } from "../lib/folds";
import { hasEnded } from "../lib/runs";
import { useChoice, useParam } from "../lib/url";
import { currentVisit } from "../lib/visits";
import { Card, Empty, Loaded, SearchBox, Section, Segmented, VirtualList } from "../ui";
import { PagedStep } from "./PagedStep";
import { type Selection, stepFilters, useOutline } from "./queries";
import { StepRow } from "./StepRow";

interface Props {
  run: RunDetail;
  hrefOf: (run: Run) => string;
}

export function Trace({ run, hrefOf }: Props) {
  const [show, setShow] = useChoice("steps", stepFilters);
  const [search, setSearch] = useParam("find");
  const [open] = useFolds("step");
  const [start] = useState(() => ({ around: [...open].at(-1), end: !hasEnded(run.status) }));
  const outline = useOutline({ runId: run.id, show, text: search.trim() }, start, useIsReachable(run.host));
  const { data } = outline;
  const stale = useStaleHost(run.host);

  const box = useRef<HTMLDivElement>(null);
  const hasLoaded = data !== undefined;
  useEffect(() => {
    if (hasLoaded && start.around && !currentVisit().isReturn) box.current?.scrollIntoView({ block: "nearest" });
  }, [hasLoaded, start]);

  if (stale && !data) {
    return (
      <Section title="Trace">
        <Card>
          <Empty title={`The steps show once ${stale.name} is back`} />
        </Card>
      </Section>
    );
  }
  const counts = data && (data.matching < data.total ? `${count(data.matching)} of ` : "") + plural(data.total, "step");
  return (
    <Section title="Trace" aside={counts}>
      <Card>
        <div ref={box} className="scroll-my-12">
          {data?.total !== 0 && (
            <div className="flex flex-wrap items-center gap-2 border-b p-2.5">
              <SearchBox label="Find in steps" value={search} onChange={setSearch} />
              <Segmented label="Steps to show" options={stepFilters} value={show} onChange={setShow} />
            </div>
          )}
          <div aria-busy={outline.isPlaceholderData} className={cx(outline.isPlaceholderData && "opacity-50 transition-opacity delay-200")}>
            <Loaded query={outline}>
              {({ selection, total, matching, position }) => {
                if (total === 0) return <Empty title={hasEnded(run.status) ? "This run left no steps" : "No steps yet"} />;
                if (matching === 0) return <Empty title={`None of the ${count(total)} steps match`} />;
                const key = `${selection.show} ${selection.text}`;
                return <Steps key={key} run={run} hrefOf={hrefOf} selection={selection} length={matching} startAt={position} />;
              }}
            </Loaded>
          </div>
        </div>
      </Card>
    </Section>
  );
}

interface StepsProps extends Props {
  selection: Selection;
  length: number;
  startAt: number | undefined;
}

/** A row for every step, loaded or not, so that the scroll bar and the End key reach all of them. */
function Steps({ run, hrefOf, selection, length, startAt }: StepsProps) {
  const [open, toggle] = useFolds("step");
  const positions = useMemo(() => Array.from({ length }, (_, i) => i), [length]);
  return (
    <VirtualList label="Steps" items={positions} keyOf={String} rowHeight={34} startAt={startAt} follow={!hasEnded(run.status) && open.size === 0}>
      {(position) => (
        <PagedStep selection={selection} position={position}>
          {(step) => <StepRow key={step.id} run={run} step={step} hrefOf={hrefOf} open={open.has(step.id)} onToggle={() => toggle(step.id)} />}
        </PagedStep>
      )}
    </VirtualList>
  );
}
