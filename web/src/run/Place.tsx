import type { Run } from "../api/types";
import { Branch } from "./Branch";

/** A run's project, by its short `name`, and its branch. */
export function Place({ run, name }: { run: Run; name: string }) {
  return (
    <>
      <span title={run.project} className="block truncate text-soft">
        {name}
      </span>
      <Branch name={run.branch} />
    </>
  );
}
