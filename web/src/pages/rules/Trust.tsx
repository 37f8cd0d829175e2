import { useQuery } from "@tanstack/react-query";
import { api, unwrap } from "../../api/client";
import { useAction } from "../../api/queries";
import { Badge, Card, ConfirmButton, ErrorNote, Section } from "../../ui";

/** A project's settings and agent files, and what trust lets them do. It shows nothing for a project without any. */
export function Trust({ project }: { project: string }) {
  const params = { query: { project } };
  const files = useQuery({ queryKey: ["trust", project], queryFn: () => unwrap(api.GET("/api/v1/trust", { params })) }).data ?? [];
  const setting = useAction((trusts: boolean) => unwrap(trusts ? api.POST("/api/v1/trust", { params }) : api.DELETE("/api/v1/trust", { params })));
  if (files.length === 0) return null;
  return (
    <Section title="Trust" aside="Until you trust a project's file, covey ignores the keys that are listed under it">
      <Card className="divide-y">
        <ul className="divide-y">
          {files.map(({ path, trusted, grants }) => (
            <li key={path} className="space-y-1.5 px-4 py-3">
              <p className="flex flex-wrap items-center gap-2">
                <code className="text-xs wrap-anywhere">{path}</code>
                <Badge tone={trusted ? "good" : "warn"}>{trusted ? "trusted" : "not trusted"}</Badge>
              </p>
              <ul className="font-mono text-xs/5 text-soft wrap-anywhere">
                {grants.map((grant, i) => (
                  <li key={i}>{grant}</li>
                ))}
              </ul>
            </li>
          ))}
        </ul>
        <div className="flex flex-wrap items-center justify-end gap-2 px-4 py-2.5">
          <ErrorNote error={setting.error} />
          {files.some(({ trusted }) => trusted) && (
            <ConfirmButton variant="ghost" question="Stop trusting them?" disabled={setting.isPending} onConfirm={() => setting.mutate(false)}>
              Stop trusting
            </ConfirmButton>
          )}
          {files.some(({ trusted }) => !trusted) && (
            <ConfirmButton
              data-command="Trust the project's files"
              question="Have you read them? A file that changes must be trusted again."
              disabled={setting.isPending}
              onConfirm={() => setting.mutate(true)}
            >
              Trust these files
            </ConfirmButton>
          )}
        </div>
      </Card>
    </Section>
  );
}
