import { Redirect } from "wouter";
import { useQueryString } from "../../lib/url";
import { asLeft } from "../../lib/visits";
import { PageHeader, Tabs } from "../../ui";
import { AuditLog } from "./AuditLog";
import { Overview } from "./Overview";
import { Prices } from "./Prices";
import { Runs } from "./Runs";

const views = [
  { path: "", label: "Overview", body: <Overview /> },
  { path: "/runs", label: "Runs", body: <Runs as="table" /> },
  { path: "/timeline", label: "Timeline", body: <Runs as="timeline" /> },
  { path: "/prices", label: "Prices", body: <Prices /> },
  { path: "/audit", label: "Audit log", body: <AuditLog /> },
];

export function ObservabilityPage({ params }: { params: { view?: string } }) {
  const search = useQueryString();
  const view = views.find(({ path }) => path.slice(1) === (params.view ?? ""));
  if (!view) return <Redirect to="/observability" replace />;
  // The table and the timeline share their filters.
  const hrefOf = ({ path, body }: (typeof views)[number]) => (body.type === view.body.type ? `/observability${path}${search}` : asLeft(`/observability${path}`));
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
