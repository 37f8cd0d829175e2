import { Activity } from "lucide-react";
import { Link } from "wouter";
import { useRunPages, useTeams, useWaiting } from "../../api/queries";
import { Asks } from "../../ask/Asks";
import { HostFilter, useHostFilter } from "../../host/HostFilter";
import { useHosts } from "../../host/queries";
import { StaleNote } from "../../host/StaleNote";
import { statusSummary } from "../../lib/runs";
import { QuotaSection } from "../../quota/QuotaSection";
import { QuotaWarnings } from "../../quota/QuotaWarnings";
import { AlertNote } from "../../run/Alert";
import { Pace } from "../../run/Pace";
import { RunList } from "../../run/RunList";
import { Card, Empty, Loaded, PageHeader, Section } from "../../ui";
import { headline } from "./headline";
import { TeamCard } from "./TeamCard";
import { Today } from "./Today";
import { YourTurn } from "./YourTurn";

export function NowPage() {
  const waiting = useWaiting().data;
  const unread = waiting?.filter(({ ask }) => !ask) ?? [];
  const teams = useTeams();
  const hosts = useHosts();
  const [host, setHost] = useHostFilter();
  const live = useRunPages(host ? { host } : {});
  const alerted = useRunPages({}).data?.filter((run) => run.alert) ?? [];
  return (
    <>
      <PageHeader title="Now">
        <span>{waiting ? headline(waiting.length - unread.length, unread.length, alerted.length) : "What your agents are doing."}</span>
        <Pace />
        <QuotaWarnings />
        {hosts.map(({ name }) => (
          <StaleNote key={name} host={name} />
        ))}
      </PageHeader>
      <div className="space-y-7">
        <Asks />
        {alerted.length > 0 && (
          <Section title="Alerts">
            {alerted.map((run) => (
              <AlertNote key={run.id} run={run} isNamed />
            ))}
          </Section>
        )}
        <YourTurn unread={unread} />
        {(teams.error ?? teams.data?.at(0)) && (
          <Section title="Teams">
            <Loaded query={teams}>{(all) => all.map((team) => <TeamCard key={team.id} team={team} />)}</Loaded>
          </Section>
        )}
        <Section
          title="Live runs"
          aside={
            <>
              {live.data && statusSummary(live.data)}
              <HostFilter value={host} onChange={setHost} />
              <Link href="/observability/runs" className="ml-2 text-soft hover:text-ink">
                All runs ›
              </Link>
            </>
          }
        >
          <Card>
            <Loaded query={live}>
              {(runs) =>
                runs.length > 0 ? (
                  <RunList label="Live runs" runs={runs} onEnd={live.loadMore} />
                ) : (
                  <Empty icon={Activity} title="Nothing is running" command={'covey run "review auth" "review billing"'}>
                    Your coding agents&apos; sessions appear here as they start, and so do covey&apos;s workers.
                  </Empty>
                )
              }
            </Loaded>
          </Card>
        </Section>
        <QuotaSection />
        <Today />
      </div>
    </>
  );
}
