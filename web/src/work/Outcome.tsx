import { Check, LoaderCircle, Minus, X } from "lucide-react";
import type { Landing, Run } from "../api/types";
import { count } from "../lib/figures";
import { shortId } from "../lib/runs";
import { Output } from "../text/Output";
import { Badge } from "../ui";
import { CheckBadge } from "./Check";
import { isRefused, landingProgress } from "./state";

const filesShown = 20;

/** What has become of a run's work, in a word or two: its landing, or else its check. */
export function WorkBadge({ run }: { run: Run }) {
  const landing = run.worktree?.landing;
  if (landingProgress(run) !== undefined) return <Badge tone="accent">landing…</Badge>;
  if (!landing || landing.status === "nothing") return run.check && <CheckBadge check={run.check} />;
  return (
    <Badge tone={isRefused(landing) ? "bad" : "good"} title={landing.reason}>
      {landing.status === "conflict" && "conflict"}
      {landing.status === "check_failed" && "landing refused"}
      {landing.status === "landed" && `${landing.pull_request ? "pushed" : "landed"} ${shortId(landing.commit)}`}
    </Badge>
  );
}

/** What a run's landing is doing, or else how its last one has ended. */
export function Outcome({ run }: { run: Run }) {
  const progress = landingProgress(run);
  const landing = run.worktree?.landing;
  return (
    <div role="status" className="space-y-2.5 empty:hidden">
      {progress === undefined ? (
        landing && <Ended landing={landing} />
      ) : (
        <p className="flex items-start gap-2 wrap-anywhere">
          <LoaderCircle size={14} className="mt-0.75 shrink-0 animate-spin text-accent" />
          Landing: {progress}
        </p>
      )}
    </div>
  );
}

function Ended({ landing }: { landing: Landing }) {
  const { files, output, check, status } = landing;
  const [Icon, color] = isRefused(landing) ? [X, "text-bad"] : status === "landed" ? [Check, "text-good"] : [Minus, "text-muted"];
  return (
    <>
      <div className="flex items-start gap-2">
        <Icon size={14} className={`mt-0.75 shrink-0 ${color}`} />
        <p className="min-w-0 wrap-anywhere">
          <Verdict landing={landing} /> {status === "landed" && check && <CheckBadge check={check} />}
        </p>
      </div>
      {files.length > 0 && (
        <ul aria-label={status === "conflict" ? "Files in conflict" : "Files"} className="pl-5.5 font-mono text-xs/5 text-soft wrap-anywhere">
          {files.slice(0, filesShown).map((file) => (
            <li key={file}>{file}</li>
          ))}
          {files.length > filesShown && <li className="font-sans text-muted">and {count(files.length - filesShown)} more</li>}
        </ul>
      )}
      {output && <Output label="The end of the output that refuses it" text={output} />}
    </>
  );
}

function Verdict({ landing: { status, reason, into, commit, pull_request } }: { landing: Landing }) {
  if (status === "nothing") return <>Nothing to land: {reason}.</>;
  if (status !== "landed") return <span className="text-bad">Not landed: {reason}.</span>;
  const id = <code title={commit}>{shortId(commit)}</code>;
  if (!pull_request) {
    return (
      <>
        Landed on <code>{into}</code> as {id}.
      </>
    );
  }
  // Another program has printed the address.
  const href = /^https?:\/\//.test(pull_request) ? pull_request : undefined;
  return (
    <>
      Pushed {id} for{" "}
      <a href={href} target="_blank" rel="noreferrer" className="underline underline-offset-2">
        {pull_request}
      </a>
    </>
  );
}
