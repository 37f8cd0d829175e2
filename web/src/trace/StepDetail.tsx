import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import type { Step } from "../api/types";
import { UsageTable } from "../run/UsageTable";
import { CodeBlock } from "../text/CodeBlock";
import { Output } from "../text/Output";
import { Prose } from "../text/Prose";
import { Loaded } from "../ui";
import { isOwnCommand } from "./command";

export function StepDetail({ runId, step }: { runId: string; step: Step }) {
  if (step.usage) return <UsageTable columns={{ "This call": step.usage }} />;
  if (step.kind === "note") return <CodeBlock label="Note" text={[step.label, step.output].join("\n").trim()} failed={step.failed} />;
  if (isOwnCommand(step)) {
    if (step.output) return <Output label="Output" text={step.output} />;
    return <p className="text-xs text-muted">{step.ended_at ? "It printed nothing." : "Its output shows when it ends."}</p>;
  }
  return <WholeText runId={runId} step={step} />;
}

function WholeText({ runId, step }: { runId: string; step: Step }) {
  const text = useQuery({
    queryKey: ["text", runId, step.id, step.label, step.ended_at],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{ref}/text", { params: { path: { ref: runId }, query: { step: step.id } } })),
    placeholderData: keepPreviousData,
    // The harness may not have written it yet.
    staleTime: ({ state }) => (state.data?.input ? Infinity : 0),
  });
  return (
    <Loaded query={text}>
      {({ input, output }) => (
        <>
          {step.kind === "message" ? (
            <Prose label="Message" text={input || step.label} />
          ) : (
            <Part label={step.kind === "tool" ? "Input" : "Prompt"} text={input || step.label} />
          )}
          <Part label={step.failed ? "Error" : "Output"} text={output || step.output} failed={step.failed} />
          {!input && !output && <p className="text-xs text-muted">This is a preview: the harness does not have the whole text.</p>}
        </>
      )}
    </Loaded>
  );
}

function Part({ label, text, failed }: { label: string; text: string | undefined; failed?: boolean }) {
  if (!text) return null;
  return (
    <div className="space-y-1">
      <p className="text-xs text-muted">{label}</p>
      <CodeBlock label={label} text={text} failed={failed} />
    </div>
  );
}
