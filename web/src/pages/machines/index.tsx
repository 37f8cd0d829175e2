import { PageHeader } from "../../ui";
import { Fleet } from "./Fleet";
import { Hosts } from "./Hosts";

export default function MachinesPage() {
  return (
    <>
      <PageHeader title="Machines">The hosts whose runs show here, and the fleet that takes queued tasks.</PageHeader>
      <div className="space-y-7">
        <Hosts />
        <Fleet />
      </div>
    </>
  );
}
