import { Compass } from "lucide-react";
import { lazy, Suspense } from "react";
import { Route, Switch, useLocation } from "wouter";
import { isDisconnected, useLiveUpdates } from "../api/live";
import { NowPage } from "../pages/now";
import { RunPage } from "../pages/run";
import { SearchPage } from "../pages/search";
import { useSearchShortcut } from "../pages/search/shortcut";
import { Empty, Loading, PageHeader } from "../ui";
import { ConnectionBanner } from "./ConnectionBanner";
import { PageBoundary } from "./PageBoundary";
import { Sidebar } from "./Sidebar";
import { useWindowScroll } from "./useWindowScroll";

// Now and a run are where a link from an ask leads, and Search must take the key that follows its shortcut. The others load on demand.
const AgentsPages = lazy(() => import("../pages/agents"));
const GuardPage = lazy(() => import("../pages/guard"));
const MachinesPage = lazy(() => import("../pages/machines"));
const ObservabilityPage = lazy(() => import("../pages/observability"));
const RulesPage = lazy(() => import("../pages/rules"));
const StartPage = lazy(() => import("../pages/start"));
const WorktreesPage = lazy(() => import("../pages/worktrees"));

export function App() {
  const connection = useLiveUpdates();
  const [path] = useLocation();
  useSearchShortcut();
  useWindowScroll();

  return (
    <div className="min-h-dvh md:flex">
      <a href="#page" className="fixed top-2 left-2 z-50 rounded-lg bg-raised px-3 py-2 not-focus:sr-only">
        Skip to the page
      </a>
      <Sidebar connection={connection} />
      <main id="page" tabIndex={-1} className="min-w-0 flex-1 outline-none">
        <ConnectionBanner connection={connection} />
        <div className="mx-auto max-w-7xl px-4 py-6 md:px-10 md:py-8">
          <PageBoundary path={path} isDisconnected={isDisconnected(connection)}>
            <Suspense fallback={<Loading />}>
              <Switch>
                <Route path="/" component={NowPage} />
                <Route path="/start" component={StartPage} />
                <Route path="/search" component={SearchPage} />
                <Route path="/agents/*?" component={AgentsPages} />
                <Route path="/worktrees" component={WorktreesPage} />
                <Route path="/guard" component={GuardPage} />
                <Route path="/rules" component={RulesPage} />
                <Route path="/machines" component={MachinesPage} />
                <Route path="/observability/:view?" component={ObservabilityPage} />
                <Route path="/runs/:id" component={RunPage} />
                <Route>
                  <PageHeader title="No such page" />
                  <Empty icon={Compass} title="Nothing has this address">
                    Every run is listed under Observability.
                  </Empty>
                </Route>
              </Switch>
            </Suspense>
          </PageBoundary>
        </div>
      </main>
    </div>
  );
}
