import { GitBranch } from "lucide-react";
import type { Worktree } from "../api/types";
import { plural } from "../lib/figures";
import { Badge } from "../ui";
import { Lines } from "./Diff";

/** A branch, and the size of the work on it. */
export function Summary({ worktree, isMeasured }: { worktree: Worktree; isMeasured: boolean }) {
  const { branch, files, commits, ignored, removed, landing } = worktree;
  return (
    <span className="flex min-w-0 flex-wrap items-center gap-x-3 gap-y-1 text-xs text-soft">
      <span className="flex min-w-0 items-center gap-1 font-mono wrap-anywhere">
        <GitBranch size={12} aria-label="Branch" className="shrink-0 text-muted" />
        {branch}
      </span>
      {files > 0 && (
        <span>
          {plural(files, "file")} <Lines {...worktree} />
        </span>
      )}
      {files === 0 && isMeasured && <span>no changes</span>}
      {/* Work lands as one commit, however many it had. */}
      {commits > 0 && landing?.status !== "landed" && <span>{plural(commits, "commit")}</span>}
      {ignored > 0 && <span>{plural(ignored, "ignored path")}</span>}
      {removed && !worktree.pushed && <Badge>worktree removed</Badge>}
    </span>
  );
}
