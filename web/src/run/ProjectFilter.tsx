import { useProjectNames, useProjects } from "../api/projects";
import { Filter } from "../ui";

export function ProjectFilter({ value, onChange }: { value: string; onChange: (path: string) => void }) {
  const nameOf = useProjectNames();
  const options = useProjects().data?.map(({ path }) => ({ value: path, label: nameOf(path) })) ?? [];
  return <Filter label="Project" options={options} value={value} onChange={onChange} />;
}
