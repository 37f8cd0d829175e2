import { useHosts } from "../../host/queries";
import { fleetHost } from "../../host/stale";
import { FormField, Select } from "../../ui";

/** Chooses the machine that runs a batch. The empty value is this one. It shows nothing while there is no other. */
export function Where({ error, value, onChange }: { error: Error | null; value: string; onChange: (host: string) => void }) {
  const options = useHosts().map(({ name, status }) => ({
    value: name,
    label: (name === fleetHost ? "The fleet" : name) + (status === "connected" ? "" : ` (${status})`),
  }));
  if (options.length === 0 && !value) return null;
  return (
    <FormField error={error} name="host" label="Where">
      {(control) => <Select {...control} unset="This machine" options={options} value={value} onChange={onChange} />}
    </FormField>
  );
}
