import { type ChangeEvent, useState } from "react";
import { useLocation } from "wouter";
import { api, queryClient, unwrap } from "../../../api/client";
import { useAction } from "../../../api/queries";
import { Button, ErrorNote, Field, Modal } from "../../../ui";
import { type Catalog, catalogKey, runnableHarnesses, useProject } from "../catalog";
import { fieldError } from "../draft/fieldError";
import { usePaths } from "../paths";

export function CreateAgent({ catalog, onClose }: { catalog: Catalog; onClose: () => void }) {
  const [values, setValues] = useState({ name: "", description: "", harness: "" });
  const [, navigate] = useLocation();
  const project = useProject();
  const paths = usePaths();
  const create = useAction(async () => {
    const { name, ...rest } = values;
    const changes = Object.fromEntries(Object.entries(rest).filter(([, value]) => value.trim()));
    const agent = await unwrap(api.POST("/api/v1/agents", { params: { query: { project } }, body: { name: name.trim(), changes } }));
    await queryClient.refetchQueries({ queryKey: catalogKey(project) });
    navigate(paths.agent(agent.name), { replace: true });
  });
  const bind = (key: keyof typeof values) => ({
    value: values[key],
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLSelectElement>) => setValues({ ...values, [key]: target.value }),
  });

  return (
    <Modal
      title="New agent"
      onSubmit={create.mutate}
      onClose={onClose}
      action={
        <Button type="submit" variant="primary" busy={create.isPending}>
          Create
        </Button>
      }
    >
      <Field label="Name" hint="It is saved in your own covey.json, for every project." error={fieldError(create.error, "name")}>
        {(control) => <input {...control} {...bind("name")} placeholder="researcher" autoComplete="off" spellCheck={false} />}
      </Field>
      <Field label="Purpose" error={fieldError(create.error, "description")}>
        {(control) => <input {...control} {...bind("description")} placeholder="Answers from primary sources." autoComplete="off" />}
      </Field>
      <Field label="Harness" error={fieldError(create.error, "harness")}>
        {(control) => (
          <select {...control} {...bind("harness")}>
            <option value="">Any that is installed</option>
            {runnableHarnesses(catalog).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      </Field>
      {!Object.keys(values).some((key) => fieldError(create.error, key)) && <ErrorNote error={create.error} />}
    </Modal>
  );
}
