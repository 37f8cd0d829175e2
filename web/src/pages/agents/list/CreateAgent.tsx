import { useLocation } from "wouter";
import { api, queryClient, unwrap } from "../../../api/client";
import { useForm } from "../../../lib/form";
import { Button, FormError, FormField, Modal, Select } from "../../../ui";
import { type Catalog, catalogKey, runnableHarnesses, useProject } from "../catalog";
import { usePaths } from "../paths";

const blank = { name: "", description: "", harness: "" };

async function create(project: string | undefined, { name, ...rest }: typeof blank) {
  const changes = Object.fromEntries(Object.entries(rest).filter(([, value]) => value.trim()));
  const agent = await unwrap(api.POST("/api/v1/agents", { params: { query: { project } }, body: { name: name.trim(), changes } }));
  await queryClient.refetchQueries({ queryKey: catalogKey(project) });
  return agent;
}

export function CreateAgent({ catalog, onClose }: { catalog: Catalog; onClose: () => void }) {
  const [, navigate] = useLocation();
  const project = useProject();
  const paths = usePaths();
  const { values, set, error, submit, isPending, discard } = useForm(
    "new agent",
    blank,
    (typed) => create(project, typed),
    ({ name }) => navigate(paths.agent(name), { replace: true }),
  );

  return (
    <Modal
      title="New agent"
      onSubmit={submit}
      onClose={() => {
        discard();
        onClose();
      }}
      action={
        <Button type="submit" variant="primary" busy={isPending}>
          Create
        </Button>
      }
    >
      <FormField error={error} name="name" label="Name" hint="It is saved in your own covey.json, for every project.">
        {(control) => (
          <input {...control} placeholder="researcher" autoComplete="off" spellCheck={false} value={values.name} onChange={(event) => set({ name: event.target.value })} />
        )}
      </FormField>
      <FormField error={error} name="description" label="Purpose">
        {(control) => (
          <input
            {...control}
            placeholder="Answers from primary sources."
            autoComplete="off"
            value={values.description}
            onChange={(event) => set({ description: event.target.value })}
          />
        )}
      </FormField>
      <FormField error={error} name="harness" label="Harness">
        {(control) => (
          <Select {...control} unset="Any that is installed" options={runnableHarnesses(catalog)} value={values.harness} onChange={(harness) => set({ harness })} />
        )}
      </FormField>
      <FormError error={error} fields={Object.keys(blank)} />
    </Modal>
  );
}
