import { useAllProjects } from "../api/projects";
import { useValidity } from "../lib/invalid";
import { useParam } from "../lib/url";
import { Filter } from "../ui";

/** The project in the URL, as a path or the name of its folder. It is empty for all, and for one that no run has had. */
export function useProjectFilter(): [string, (path: string) => void] {
  const [value, set] = useParam("project");
  const isValid = useAllProjects().data?.some(({ path }) => path === value || (!value.startsWith("/") && path.endsWith(`/${value}`))) ?? true;
  useValidity(isValid, { name: "project", value, expected: "the folder of a project that has runs" });
  return [isValid ? value : "", set];
}

/** Chooses among the projects of the history, also those whose folders are gone. */
export function ProjectFilter({ value, onChange }: { value: string; onChange: (path: string) => void }) {
  const options = useAllProjects().data?.map(({ path, name, gone, host }) => ({ value: path, label: gone ? `${name} (${host ?? "gone"})` : name })) ?? [];
  return <Filter label="Project" options={options} value={value} onChange={onChange} />;
}
