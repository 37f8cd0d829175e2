import { Redirect } from "wouter";
import { useQueryString } from "../../lib/url";
import { asLeft } from "../../lib/visits";
import { PageHeader, Tabs } from "../../ui";
import { AuditLog } from "./AuditLog";
import { Overview } from "./Overview";
import { Prices } from "./Prices";
import { Runs } from "./Runs";

export const views = [
  { path: "", label: "Overview", body: <Overview />, hasScope: true },
  { path: "/runs", label: "Runs", body: <Runs as="table" />, hasScope: true },
  { path: "/timeline", label: "Timeline", body: <Runs as="timeline" />, hasScope: true },
  { path: "/prices", label: "Prices", body: <Prices /> },
  { path: "/audit", label: "Audit log", body: <AuditLog /> },
];

/** The period and the project, which go along to every view. */
const scopeParams = ["period", "from", "to", "project"];

function withScope(href: string, scope: URLSearchParams): string {
  const url = new URL(href, location.href);
  for (const name of scopeParams) {
    const value = scope.get(name);
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  return url.pathname + url.search;
}

export function ObservabilityPage({ params }: { params: { view?: string } }) {
  const search = useQueryString();
  const query = new URLSearchParams(search);
  const view = views.find(({ path }) => path.slice(1) === (params.view ?? ""));
  if (!view) return <Redirect to="/observability" replace />;
  const hrefOf = ({ path, body }: (typeof views)[number]) => {
    // The table and the timeline share all their filters.
    if (body.type === view.body.type) return `/observability${path}${search}`;
    const href = asLeft(`/observability${path}`);
    return view.hasScope || scopeParams.some((name) => query.has(name)) ? withScope(href, query) : href;
  };
  return (
    <>
      <PageHeader title="Observability">What every agent on this machine did, and what it cost.</PageHeader>
      <Tabs
        label="Views"
        tabs={views.map((each) => ({ label: each.label, href: hrefOf(each), current: each === view }))}
      />
      {view.body}
    </>
  );
}
