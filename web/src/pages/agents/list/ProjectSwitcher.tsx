import { useProjectNames, useProjects } from "../../../api/projects";
import { useParam } from "../../../lib/url";
import { Select } from "../../../ui";

/** Chooses whose agents and figures are shown. With none, the agents are those of the folder of `covey web`. */
export function ProjectSwitcher() {
  const [project, setProject] = useParam("project");
  const known = useProjects().data?.map(({ path }) => path) ?? [];
  const paths = project && !known.includes(project) ? [project, ...known] : known;
  const nameOf = useProjectNames(paths);
  const options = paths.map((path) => ({ value: path, label: nameOf(path) }));
  return (
    <div className="w-44">
      <Select aria-label="Project" className="control" unset="All projects" options={options} value={project} onChange={setProject} />
    </div>
  );
}
