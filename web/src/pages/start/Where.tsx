import { useHosts } from "../../host/queries";
import { fleetHost } from "../../host/stale";
import { FormField, Select } from "../../ui";

/** Chooses the machine that runs a batch. The empty value is this one. */
export function Where({ error, value, onChange }: { error: Error | null; value: string; onChange: (host: string) => void }) {
  const hosts = useHosts()
    .filter(({ name }) => name !== fleetHost)
    .map(({ name, status }) => ({ value: name, label: status === "connected" ? name : `${name} (${status})` }));
  return (
    <FormField error={error} name="host" label="Where">
      {(control) => <Select {...control} unset="This machine" options={[...hosts, { value: fleetHost, label: "The fleet" }]} value={value} onChange={onChange} />}
    </FormField>
  );
}
