import { useValidity } from "../lib/invalid";
import { useParam } from "../lib/url";
import { Filter } from "../ui";
import { useHostList, useHosts } from "./queries";
import { fleetHost, localHost } from "./stale";

/** The host in the URL. It is empty for all, and for a name that no host has. */
export function useHostFilter(): [string, (name: string) => void] {
  const [value, set] = useParam("host");
  const known = useHostList().data?.map(({ name }) => name);
  const names = [...new Set([localHost, ...(known ?? []), fleetHost])];
  const isValid = !known || names.includes(value);
  useValidity(isValid, { name: "host", value, expected: `one of: ${names.join(", ")}` });
  return [isValid ? value : "", set];
}

/** Chooses among the machines. It shows nothing while there is only this one. */
export function HostFilter({ value, onChange }: { value: string; onChange: (name: string) => void }) {
  const names = useHosts().map(({ name }) => name);
  if (names.length === 0 && !value) return null;
  return <Filter label="Host" options={[{ value: localHost, label: "This machine" }, ...names]} value={value} onChange={onChange} />;
}
