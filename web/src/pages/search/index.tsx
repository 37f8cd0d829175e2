import { RefreshCw, Search, SearchX } from "lucide-react";
import { useState } from "react";
import { api, ApiError, explain, unwrap } from "../../api/client";
import { useAction, useHarnesses } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { HostFilter, useHostFilter } from "../../host/HostFilter";
import { plural } from "../../lib/figures";
import { zoneFor } from "../../lib/periods";
import { useFilter, useParam } from "../../lib/url";
import { PeriodFilter } from "../../run/PeriodFilter";
import { ProjectFilter, useProjectFilter } from "../../run/ProjectFilter";
import { usePeriod } from "../../run/usePeriod";
import { Button, Card, ConfirmButton, Empty, ErrorNote, Filter, Loaded, PageHeader, SearchBox } from "../../ui";
import { Hits } from "./Hits";
import { IndexNote } from "./IndexNote";
import { useSearch, useSearchIndex } from "./queries";
import { searchBoxId } from "./shortcut";

/** How many hits are shown at first, and after each call for more. The last is the daemon's bound. */
const limits = [20, 100, 500];

export function SearchPage() {
  const [text, setText] = useParam("q");
  const time = usePeriod("all", "since");
  const [project, setProject] = useProjectFilter();
  const harnesses = useHarnesses();
  const [harness, setHarness] = useFilter("harness", harnesses);
  const [host, setHost] = useHostFilter();
  const query = { q: text.trim(), ...time.period, ...zoneFor(time.period), project, harness, host };

  // A new query starts again with few hits.
  const queryKey = JSON.stringify(query);
  const [extended, setExtended] = useState({ queryKey, times: 0 });
  const times = extended.queryKey === queryKey ? extended.times : 0;
  const showMore = times + 1 < limits.length ? () => setExtended({ queryKey, times: times + 1 }) : undefined;

  const search = useSearch({ ...query, limit: limits[times] });
  const status = useSearchIndex(!query.q);
  const [index, error] = query.q ? [search.data?.index, search.error] : [status.data, status.error];
  const isOff = error instanceof ApiError && error.status === 409;

  return (
    <>
      <PageHeader title="Search" actions={!isOff && <Rebuild />}>
        The prompts, replies, commands and paths of every session, subagent and worker.
      </PageHeader>
      <div className="space-y-3">
        <div role="search" className="flex flex-wrap gap-2">
          <div className="flex grow-999 basis-72">
            <SearchBox id={searchBoxId} autoFocus label="Search all sessions" value={text} onChange={setText} />
          </div>
          <ProjectFilter value={project} onChange={setProject} />
          <Filter label="Harness" options={harnesses} value={harness} onChange={setHarness} />
          <HostFilter value={host} onChange={setHost} />
          <PeriodFilter choice={time} />
        </div>
        {index && !isOff && <IndexNote index={index} />}
        {query.q && search.data?.missing_hosts && (
          <p role="status" className="text-warn wrap-anywhere">
            Hits may be missing from {search.data.missing_hosts.join(", ")}: not reached, or not indexed in full.
          </p>
        )}
        <Card>
          {isOff ? (
            <Empty icon={SearchX} title="Search is off">
              <span className="block">{explain(error)}</span>
            </Empty>
          ) : query.q ? (
            <Loaded query={search}>{(result) => <Result result={result} isFiltered={time.name !== "all" || Boolean(project || harness || host)} onMore={showMore} />}</Loaded>
          ) : (
            <Empty icon={Search} title="Where did you say that?">
              Type some words, a name such as <code className="text-xs">parse_price</code>, part of a path, or a &quot;phrase in quotes&quot;.
              <ErrorNote error={error} />
            </Empty>
          )}
        </Card>
      </div>
    </>
  );
}

function Result({ result: { hits, more, note }, isFiltered, onMore }: { result: Schemas["SearchResult"]; isFiltered: boolean; onMore?: () => void }) {
  if (hits.length === 0) {
    const advice = isFiltered ? "Try fewer words, or fewer filters." : "Try fewer words. The output of tools is not searched.";
    return (
      <div role="status">
        <Empty icon={SearchX} title="Nothing matches">
          <span className="block">{note || advice}</span>
        </Empty>
      </div>
    );
  }
  return (
    <>
      <Hits hits={hits} />
      <div className="flex min-h-11 items-center justify-between border-t px-4 text-xs text-muted">
        <p role="status">{more ? `The best ${plural(hits.length, "hit")}` : plural(hits.length, "hit")}</p>
        {more && onMore && (
          <Button variant="ghost" harmless onClick={onMore}>
            Show more
          </Button>
        )}
      </div>
    </>
  );
}

function Rebuild() {
  const rebuild = useAction(() => unwrap(api.POST("/api/v1/search/rebuild")));
  return (
    <>
      <ErrorNote error={rebuild.error} />
      <ConfirmButton
        variant="ghost"
        confirmVariant="secondary"
        icon={RefreshCw}
        busy={rebuild.isPending}
        question="Index everything again?"
        onConfirm={() => rebuild.mutate()}
      >
        Rebuild the index
      </ConfirmButton>
    </>
  );
}
