import type { ReactNode } from "react";
import { Redirect } from "wouter";
import { useHosts } from "../../host/queries";
import { useQueryString } from "../../lib/url";
import { asLeft } from "../../lib/visits";
import { PageHeader, Tabs } from "../../ui";
import { AuditLog } from "./AuditLog";
import { Overview } from "./Overview";
import { Prices } from "./Prices";
import { Runs } from "./Runs";
import { type View, viewNames, viewPath, views } from "./views";

const bodies: Record<View, ReactNode> = {
  "": <Overview />,
  runs: <Runs as="table" />,
  timeline: <Runs as="timeline" />,
  prices: <Prices />,
  audit: <AuditLog />,
};

const listsRuns = (view: View) => view === "runs" || view === "timeline";
const hasScope = (view: View) => view === "" || listsRuns(view);

/** The period, the project and the host, which go along to every view. */
const scopeParams = ["period", "from", "to", "project", "host"];

function withScope(href: string, scope: URLSearchParams): string {
  const url = new URL(href, location.href);
  for (const name of scopeParams) {
    const value = scope.get(name);
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url.pathname + url.search;
}

export default function ObservabilityPage({ params }: { params: { view?: string } }) {
  const search = useQueryString();
  const hasHosts = useHosts().length > 0;
  const query = new URLSearchParams(search);
  const view = viewNames.find((name) => name === (params.view ?? ""));
  if (view === undefined) return <Redirect to="/observability" replace />;

  const hrefOf = (other: View) => {
    // The table and the timeline share all their filters.
    if (other === view || (listsRuns(other) && listsRuns(view))) return viewPath(other) + search;
    const href = asLeft(viewPath(other));
    return hasScope(view) || scopeParams.some((name) => query.has(name)) ? withScope(href, query) : href;
  };
  return (
    <>
      <PageHeader title="Observability">What every agent on this machine {hasHosts && "and its hosts "}did, and what it cost.</PageHeader>
      <Tabs
        label="Views"
        tabs={viewNames.map((each) => ({ label: views[each], href: hrefOf(each), current: each === view }))}
      />
      {bodies[view]}
    </>
  );
}
