import { useQuery } from "@tanstack/react-query";
import { ListChecks, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { api, unwrap } from "../../api/client";
import type { Rule, Schemas } from "../../api/types";
import { useKept } from "../../lib/kept";
import { runPath, shortId } from "../../lib/runs";
import { useParam } from "../../lib/url";
import { Button, Card, Empty, Loaded, PageHeader, Section } from "../../ui";
import { ProjectSwitcher } from "../agents/list/ProjectSwitcher";
import { formKey } from "./edit";
import { RuleForm } from "./RuleForm";
import { EditableRule, RemoveRule, RuleRow } from "./RuleRow";
import { Trial } from "./Trial";
import { Trust } from "./Trust";

export default function RulesPage() {
  const [project] = useParam("project");
  const list = useQuery({ queryKey: ["rules", project], queryFn: () => unwrap(api.GET("/api/v1/rules", { params: { query: { project } } })) });
  return (
    <>
      <PageHeader title="Rules" actions={<ProjectSwitcher />}>
        They answer asks for you. A denial beats an allowance, and your harness's own rules stand above both.
      </PageHeader>
      <div className="space-y-7">
        <Loaded query={list}>{(loaded) => <Lists list={loaded} />}</Loaded>
        <Section title="Try a call" aside="Nothing is run">
          <Trial project={project} />
        </Section>
        <Trust project={project} />
      </div>
    </>
  );
}

function Lists({ list: { rules, file } }: { list: Schemas["RuleList"] }) {
  const [isAdding, setAdding] = useKept(formKey(), false);
  const own = rules.filter(({ source }) => source === file);
  const projects = rules.filter(({ source }) => source && source !== file);
  const trees = rules.filter(({ tree }) => tree);
  return (
    <>
      <Section
        title="Yours"
        aside={
          <Button icon={Plus} className="text-ink" harmless data-command="Add a rule" disabled={isAdding} onClick={() => setAdding(true)}>
            Add a rule
          </Button>
        }
      >
        <Card className="divide-y">
          {own.length > 0 && <RuleList rules={own} row={(rule) => <EditableRule rule={rule} />} />}
          {isAdding && <RuleForm onClose={() => setAdding(false)} />}
          {own.length === 0 && !isAdding && <Empty icon={ListChecks} title="You have no rules yet" />}
        </Card>
        <p className="font-mono text-xs text-muted wrap-anywhere">{file}</p>
      </Section>
      {projects.length > 0 && (
        <Section title="The project's" aside={projects.some(({ ignored }) => ignored) && "Its allowances apply once you trust its file, below"}>
          <Card>
            <RuleList rules={projects} row={(rule) => <RuleRow rule={rule} />} />
          </Card>
          <p className="font-mono text-xs text-muted wrap-anywhere">{projects[0]?.source}</p>
        </Section>
      )}
      {trees.length > 0 && (
        <Section title="For one tree" aside="Kept until the daemon stops">
          <Card>
            <RuleList rules={trees} row={(rule) => <TreeRule rule={rule} />} />
          </Card>
        </Section>
      )}
    </>
  );
}

function RuleList({ rules, row }: { rules: Rule[]; row: (rule: Rule) => ReactNode }) {
  return (
    <ul className="divide-y">
      {rules.map((rule, i) => (
        <li key={`${i} ${JSON.stringify(rule)}`}>{row(rule)}</li>
      ))}
    </ul>
  );
}

function TreeRule({ rule }: { rule: Rule }) {
  const id = rule.tree ?? "";
  return (
    <RuleRow rule={rule}>
      <Link href={runPath({ id })} className="font-mono text-xs link">
        {shortId(id)}
      </Link>
      <RemoveRule rule={rule} />
    </RuleRow>
  );
}
