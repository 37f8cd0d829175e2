import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, unwrap } from "../../api/client";
import type { Schemas } from "../../api/types";
import { Button, Card, ErrorNote, Field } from "../../ui";
import { RuleRow } from "./RuleRow";
import { ToolField } from "./ToolField";
import { type Tool, tools } from "./tools";

/** Says what the rules would make of a call. Nothing is run. */
export function Trial({ project }: { project: string }) {
  const [draft, setDraft] = useState<{ tool: Tool; input: string; watched: boolean }>({ tool: "shell", input: "", watched: false });
  const [call, setCall] = useState(draft);
  const { data: ruling, error } = useQuery({
    queryKey: ["ruling", project, call],
    queryFn: () => unwrap(api.GET("/api/v1/rules/test", { params: { query: { project, ...call } } })),
    enabled: call.input !== "",
  });
  return (
    <Card className="divide-y">
      <form
        aria-label="Try a call"
        className="grid items-end gap-3 p-4 sm:grid-cols-[7rem_1fr_auto]"
        onSubmit={(event) => {
          event.preventDefault();
          setCall(draft);
        }}
      >
        <ToolField value={draft.tool} onChange={(tool) => setDraft({ ...draft, tool })} />
        <Field label="Call">
          {(control) => (
            <input
              {...control}
              spellCheck={false}
              placeholder={tools[draft.tool].call}
              value={draft.input}
              onChange={(event) => setDraft({ ...draft, input: event.target.value })}
            />
          )}
        </Field>
        <Button type="submit" harmless>
          Try
        </Button>
        <label className="col-span-full flex items-center gap-2">
          <input type="checkbox" checked={draft.watched} onChange={(event) => setDraft({ ...draft, watched: event.target.checked })} />
          By a session that you started yourself
        </label>
      </form>
      {error && (
        <div className="px-4 py-3">
          <ErrorNote error={error} />
        </div>
      )}
      {ruling && call === draft && (
        <div role="status">
          <p className="px-4 py-3 wrap-anywhere">{describe(ruling)}</p>
          {ruling.rules?.map((rule, i) => <RuleRow key={i} rule={rule} />)}
        </div>
      )}
    </Card>
  );
}

function describe({ finding, reason }: Schemas["Ruling"]): string {
  if (finding === "allow") return "Allowed by:";
  if (finding === "deny") return "Denied by:";
  return reason ? `No rule decides it: ${reason}.` : "No rule decides it.";
}
