import { SearchX } from "lucide-react";
import { Card, Empty, Loaded, PageHeader } from "../../ui";
import type { useCatalog } from "./catalog";
import { usePaths } from "./paths";

/** The page of an agent while the catalog loads, when it fails to, and when it lacks the agent. */
export function Missing({ name, query }: { name: string; query: ReturnType<typeof useCatalog> }) {
  return (
    <>
      <PageHeader title={name} crumbs={[{ label: "Agents", href: usePaths().list }, { label: name }]} />
      <Card>
        <Loaded query={query}>
          {() => (
            <Empty icon={SearchX} title="No agent has this name" command="covey agents">
              It may have been renamed or deleted, or belong to another project.
            </Empty>
          )}
        </Loaded>
      </Card>
    </>
  );
}
