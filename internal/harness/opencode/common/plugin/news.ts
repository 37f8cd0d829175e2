// Words the toasts that tell of workers. The file keeps its name, since
// `covey setup --remove` finds an installed plugin's files by theirs.

/** A worker as the daemon announces it. Its text is safe to show. */
export interface Worker {
  id: string;
  name: string;
  title: string;
  status: string;
  reason: string;
  /** Its session, if that is a child in the parent's own process. */
  session: string;
}

export interface Toast {
  title?: string;
  message: string;
  variant?: "info" | "success" | "warning" | "error";
  duration?: number;
}

const maxNames = 3;

/** The statuses that get a toast, the most urgent first. */
const tones = [
  { status: "blocked", verb: "blocked", variant: "warning" },
  { status: "failed", verb: "failed", variant: "error" },
  { status: "cancelled", verb: "cancelled", variant: "info" },
  { status: "completed", verb: "completed", variant: "success" },
  { status: "running", verb: "started", variant: "info" },
] as const;

export function hasEnded({ status }: Worker): boolean {
  return ["completed", "failed", "cancelled"].includes(status);
}

function nextCommand(worker: Worker, several: boolean, inView: boolean, answer: string): string {
  if (worker.status === "blocked") return worker.session !== "" && inView ? `${answer}, or in a shell: covey asks` : "In a shell: covey asks";
  if (!inView) return `In another session: covey show ${worker.id}`;
  if (several) return "/covey.workers";
  return `/covey.${worker.session === "" || hasEnded(worker) ? "trace" : "open"}.${worker.name}`;
}

/** Makes one toast of all changes among one parent's workers. It replaces the last, so it repeats who is still blocked. */
export function changesToast(changed: Worker[], siblings: Worker[], inView: boolean, answer: string): Toast | [] {
  const groups = tones
    .map((tone) => ({ ...tone, workers: (tone.status === "blocked" ? siblings : changed).filter(({ status }) => status === tone.status) }))
    .filter(({ workers }) => workers.length > 0);
  const [urgent] = groups;
  const first = urgent?.workers[0];
  if (urgent === undefined || first === undefined) return [];
  const lines = groups.map(({ verb, workers }) => {
    const who = workers.length > maxNames ? `${String(workers.length)} workers` : workers.map(({ name }) => name).join(", ");
    const reason = workers.length === 1 ? (workers[0]?.reason ?? "") : "";
    return reason === "" ? `${who} ${verb}` : `${who} ${verb}: ${reason}`;
  });
  return { message: [...lines, nextCommand(first, changed.length > 1, inView, answer)].join("\n"), variant: urgent.variant, duration: 8000 };
}
