// The TUI half of covey's plugin: commands and toasts for workers, with no model
// call. covey reaches it on PID.tui.sock, and PID.view names the session on screen.
// It never writes to the terminal, and does nothing if it cannot set itself up.

import { execFile } from "node:child_process";
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { listenPrivately, makeLiveDir } from "./folder";
import { ignore } from "./ignore";
import { changesToast, hasEnded, type Toast, type Worker } from "./news";

/** How often the route is read, in milliseconds: it has no event. */
const viewInterval = 150;
/** Changes within this many milliseconds share a toast. */
const toastDelay = 300;
const shownSteps = 40;

interface Option {
  title: string;
  value: unknown;
  description?: string;
  footer?: string;
}

interface Command {
  name: string;
  slashName: string;
  title: string;
  category: string;
  namespace: "palette";
  run(): void;
}

/** The parts of OpenCode's TUI API that covey uses. */
interface Tui {
  route: { current: { params?: { sessionID?: string } }; navigate(name: "session", params: { sessionID: string }): void };
  state: { session: { get(id: string): { parentID?: string } | undefined } };
  keymap: { registerLayer(layer: { commands: Command[] }): () => void; dispatchCommand(name: string): void };
  lifecycle: { onDispose(cleanUp: () => void): void };
  ui: {
    toast(toast: Toast): void;
    dialog: { replace(render: () => unknown): void; clear(): void; setSize(size: "large"): void };
    DialogSelect(props: { title: string; options: Option[]; onSelect(option: Option): void }): unknown;
  };
}

/** A request from live_host.go. */
interface DaemonRequest {
  sessionID: string;
  isChild?: boolean;
  workers?: Worker[];
  quiet?: boolean;
}

interface Trace {
  status: string;
  steps: { kind: string; label: string; time: string; failed?: boolean }[];
}

/** Keeps a worker's words on one line, and free of terminal codes. */
function plain(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();
}

function command(slashName: string, title: string, run: () => void): Command {
  return { name: slashName, slashName, title, category: "Orchestrator", namespace: "palette", run };
}

class Screen {
  /** The workers of each parent session. */
  readonly #workersByParent = new Map<string, Worker[]>();
  /** The changes that are yet to be toasted, by parent session and run id. */
  readonly #changes = new Map<string, Map<string, Worker>>();
  #isToastDue = false;
  #viewed: string | undefined;
  #registeredIDs = "";
  #unregisterCommands: (() => void) | undefined;

  constructor(
    private readonly tui: Tui,
    private readonly covey: string,
    private readonly viewFile: string,
  ) {}

  /** Follows the user from session to session. */
  poll(): void {
    const sessionID = this.tui.route.current.params?.sessionID ?? "";
    this.#registerCommands();
    if (sessionID === this.#viewed) return;
    this.#viewed = sessionID;
    try {
      writeFileSync(`${this.viewFile}.new`, JSON.stringify({ sessionID }), { mode: 0o600 });
      renameSync(`${this.viewFile}.new`, this.viewFile);
    } catch {
      // covey then takes the session to be out of view.
    }
  }

  announce(parent: string, workers: Worker[], quiet: boolean): void {
    const before = this.#workersByParent.get(parent);
    const changes = this.#changes.get(parent) ?? new Map<string, Worker>();
    for (const worker of workers) {
      const was = before?.find(({ id }) => id === worker.id)?.status;
      const starts = worker.status === "running" && was !== "blocked";
      // If the parent is new to this process, only a lone worker has surely ended just now.
      const ends = hasEnded(worker) && (before !== undefined || workers.length === 1);
      if (was === worker.status) continue;
      if (starts || ends || worker.status === "blocked") changes.set(worker.id, worker);
      else changes.delete(worker.id);
    }
    this.#workersByParent.set(parent, workers);
    if (!quiet) this.#changes.set(parent, changes);
    this.#registerCommands();
    if (this.#isToastDue) return;
    this.#isToastDue = true;
    setTimeout(() => {
      this.#showToast();
    }, toastDelay).unref();
  }

  show(sessionID: string, isChild: boolean): void {
    this.tui.ui.dialog.clear();
    this.tui.route.navigate("session", { sessionID });
    this.poll();
    if (!isChild) return;
    const worker = [...this.#workersByParent.values()].flat().find(({ session }) => session === sessionID);
    // This toast says more than that of the worker's start, which would replace it.
    if (worker?.status === "running") for (const changes of this.#changes.values()) changes.delete(worker.id);
    this.tui.ui.toast({ title: worker?.name ?? "Subagent", message: "Press Up to return to the parent session." });
  }

  /** Names are unique only under one parent, so commands are for the parent in view. */
  #parentInView(): string {
    const id = this.tui.route.current.params?.sessionID ?? "";
    return this.#workersByParent.has(id) ? id : (this.tui.state.session.get(id)?.parentID ?? id);
  }

  #workersInView(): Worker[] {
    return this.#workersByParent.get(this.#parentInView()) ?? [];
  }

  #registerCommands(): void {
    const workers = this.#workersInView();
    const ids = JSON.stringify(workers.map(({ id }) => id));
    if (ids === this.#registeredIDs) return;
    this.#registeredIDs = ids;
    const commands = workers.flatMap(({ id, name }) => [
      command(`orchestrator.open.${name}`, `Open ${name}`, () => {
        this.#open(id);
      }),
      command(`orchestrator.trace.${name}`, `Trace ${name}`, () => void this.#trace(id, name)),
    ]);
    this.#unregisterCommands?.();
    this.#unregisterCommands = this.tui.keymap.registerLayer({
      commands: [command("orchestrator.workers", "List workers", this.#list.bind(this)), ...commands],
    });
  }

  #showToast(): void {
    this.#isToastDue = false;
    const inView = this.#parentInView();
    const toasts = [...this.#changes].flatMap(([parent, changes]) =>
      changes.size === 0 ? [] : changesToast([...changes.values()], this.#workersByParent.get(parent) ?? [], parent === inView),
    );
    this.#changes.clear();
    // One toast shows at a time.
    const toast = toasts.find(({ variant }) => variant === "warning") ?? toasts.at(-1);
    if (toast !== undefined) this.tui.ui.toast(toast);
  }

  #open(id: string): void {
    const worker = this.#workersInView().find((candidate) => candidate.id === id);
    if (worker === undefined) return;
    if (worker.session !== "") {
      this.show(worker.session, true);
    } else if (worker.status === "pending") {
      this.tui.ui.toast({ title: worker.name, message: "It has not started yet." });
    } else {
      this.tui.keymap.dispatchCommand("session.list");
      const message = `It runs outside this OpenCode.\nFollow it with /orchestrator.trace.${worker.name}\nor in a shell: covey open ${id}`;
      this.tui.ui.toast({ title: worker.name, message, variant: "warning", duration: 10_000 });
    }
  }

  #list(): void {
    const options = this.#workersInView().map(({ id, name, title, status }) => ({ title: name, value: id, description: title, footer: status }));
    if (options.length === 0) this.tui.ui.toast({ message: "This session has no workers. Ask its agent to start some." });
    else this.#choose("Workers", options, String);
  }

  async #trace(id: string, name: string): Promise<void> {
    try {
      const { stdout } = await promisify(execFile)(this.covey, ["show", "--json", id], { maxBuffer: 64 << 20, timeout: 30_000 });
      const { status, steps } = JSON.parse(stdout) as Trace;
      const recent = steps.filter(({ kind }) => kind !== "call").slice(-shownSteps);
      const options = recent.reverse().map(({ kind, label, time, failed }, value) => ({
        title: plain(label),
        value,
        footer: `${failed ? "failed" : kind} ${new Date(time).toTimeString().slice(0, 8)}`,
      }));
      if (options.length === 0) this.tui.ui.toast({ title: name, message: `It is ${status}, and has taken no step.` });
      else this.#choose(`${name}: ${status}, newest step first`, options, () => id);
    } catch (error) {
      this.tui.ui.toast({ title: `Cannot trace ${name}`, message: plain(String(error)), variant: "error" });
    }
  }

  /** Shows a list in which Enter opens a worker. */
  #choose(title: string, options: Option[], workerOf: (value: unknown) => string): void {
    const { ui } = this.tui;
    const onSelect = ({ value }: Option) => {
      this.#open(workerOf(value));
    };
    ui.dialog.replace(() => ui.DialogSelect({ title, options, onSelect }));
    ui.dialog.setSize("large");
  }
}

async function serve(screen: Screen, incoming: IncomingMessage): Promise<number> {
  const { sessionID, isChild = false, workers = [], quiet = false } = (await json(incoming)) as DaemonRequest;
  if (incoming.url === "/announce") screen.announce(sessionID, workers, quiet);
  else if (incoming.url === "/show") screen.show(sessionID, isChild);
  else return 404;
  return 204;
}

function start(tui: Tui): void {
  const { covey } = JSON.parse(readFileSync(new URL("config.json", import.meta.url), "utf8")) as { covey: string };
  if (!existsSync(covey)) return;
  const stem = join(makeLiveDir(), String(process.pid));
  const [socket, viewFile] = [`${stem}.tui.sock`, `${stem}.view`];
  const screen = new Screen(tui, covey, viewFile);
  screen.poll();
  const timer = setInterval(screen.poll.bind(screen), viewInterval).unref();
  const server = listenPrivately(socket, (incoming, response) => {
    serve(screen, incoming)
      .catch(() => 500)
      .then((status) => response.writeHead(status).end())
      .catch(ignore);
  });
  tui.lifecycle.onDispose(() => {
    clearInterval(timer);
    server.close();
    for (const file of [socket, viewFile]) rmSync(file, { force: true });
  });
}

export default {
  id: "covey",
  tui: (tui: Tui): Promise<void> => Promise.resolve(tui).then(start).catch(ignore),
};
