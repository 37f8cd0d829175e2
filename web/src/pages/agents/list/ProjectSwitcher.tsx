import { useProjectNames, useProjects } from "../../../api/projects";
import { useParam } from "../../../lib/url";

/** Chooses whose agents and figures are shown. With none, the agents are those of the folder of `covey web`. */
export function ProjectSwitcher() {
  const [project, setProject] = useParam("project");
  const known = useProjects().data?.map(({ path }) => path) ?? [];
  const paths = project && !known.includes(project) ? [project, ...known] : known;
  const nameOf = useProjectNames(paths);
  return (
    <div className="w-44">
      <select aria-label="Project" className="control" value={project} onChange={(event) => setProject(event.target.value)}>
        <option value="">All projects</option>
        {paths.map((path) => (
          <option key={path} value={path}>
            {nameOf(path)}
          </option>
        ))}
      </select>
    </div>
  );
}
