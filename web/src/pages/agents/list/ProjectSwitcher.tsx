import { useProjects } from "../../../api/queries";
import { folderName } from "../../../lib/runs";
import { useParam } from "../../../lib/url";

/** Chooses whose agents and figures are shown. With none, the agents are those of the folder of `covey web`. */
export function ProjectSwitcher() {
  const [project, setProject] = useParam("project");
  const known = useProjects().data?.map(({ path }) => path) ?? [];
  const paths = project && !known.includes(project) ? [project, ...known] : known;
  const isAmbiguous = (path: string) => paths.some((other) => other !== path && folderName(other) === folderName(path));
  return (
    <div className="w-44">
      <select aria-label="Project" className="control" value={project} onChange={(event) => setProject(event.target.value)}>
        <option value="">All projects</option>
        {paths.map((path) => (
          <option key={path} value={path}>
            {isAmbiguous(path) ? path : folderName(path)}
          </option>
        ))}
      </select>
    </div>
  );
}
