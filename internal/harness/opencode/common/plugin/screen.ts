// What the TUI half of the plugin does: commands and toasts for workers, with no
// model call. It never writes to the terminal.

import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { replaceFile } from "./folder";
import { changesToast, hasEnded, type Toast, type Worker } from "./news";
import { listenPrivately, type Reply } from "./socket";

/** How often the route is read, in milliseconds: it has no event. */
const viewInterval = 150;
/** Changes within this many milliseconds share a toast. */
const toastDelay = 300;
const shownSteps = 40;

export interface Option {
  title: string;
  value: unknown;
  description?: string;
  footer?: string;
}

export interface Command {
  name: string;
  alias: string;
  title: string;
  run: () => void;
}

/** OpenCode's TUI, whatever its version. */
export interface Tui {
  /** The key that leads from a child to its parent. */
  backKey: string;
  /** Says that a child's dialog opens in the child's own view too. */
  childShowsDialogs: boolean;
  /** What covey is to know of the screen. The id of the session in view is empty if there is none. */
  view(): { sessionID: string };
  parentOf(sessionID: string): string | undefined;
  navigate(sessionID: string): void;
  listSessions(): void;
  /** Replaces all of covey's commands. */
  setCommands(commands: Command[]): void;
  toast(toast: Toast): void;
  choose(title: string, options: Option[], onSelect: (value: unknown) => void): void;
  /** Serves a request that only this version has. */
  serve?(route: string, body: unknown): Promise<Reply>;
}

/** A request from the daemon. */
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

/** A command is offered as /covey.NAME, and also answers to its released name. */
function command(name: string, title: string, run: () => void): Command {
  return { name: `covey.${name}`, alias: `orchestrator.${name}`, title, run };
}

class Screen {
  /** The workers of each parent session. */
  readonly #workersByParent = new Map<string, Worker[]>();
  /** The changes that are yet to be toasted, by parent session and run id. */
  readonly #changes = new Map<string, Map<string, Worker>>();
  #isToastDue = false;
  #writtenView = "";
  #registeredIDs = "";

  constructor(
    private readonly tui: Tui,
    private readonly covey: string,
    private readonly viewFile: string,
  ) {}

  /** Follows the user from session to session. */
  poll(): void {
    this.#registerCommands();
    const view = JSON.stringify(this.tui.view());
    if (view === this.#writtenView) return;
    this.#writtenView = view;
    try {
      replaceFile(this.viewFile, view);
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
    this.tui.navigate(sessionID);
    this.poll();
    if (!isChild) return;
    const worker = [...this.#workersByParent.values()].flat().find(({ session }) => session === sessionID);
    // This toast says more than that of the worker's start, which would replace it.
    if (worker?.status === "running") for (const changes of this.#changes.values()) changes.delete(worker.id);
    this.tui.toast({ title: worker?.name ?? "Subagent", message: `Press ${this.tui.backKey} to return to the parent session.` });
  }

  /** Names are unique only under one parent, so commands are for the parent in view. */
  #parentInView(): string {
    const id = this.tui.view().sessionID;
    return this.#workersByParent.has(id) ? id : (this.tui.parentOf(id) ?? id);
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
      command(`open.${name}`, `Open ${name}`, () => {
        this.#open(id);
      }),
      command(`trace.${name}`, `Trace ${name}`, () => void this.#trace(id, name)),
    ]);
    this.tui.setCommands([command("workers", "List workers", this.#list.bind(this)), ...commands]);
  }

  #showToast(): void {
    this.#isToastDue = false;
    const inView = this.#parentInView();
    const isDialogHidden = !this.tui.childShowsDialogs && inView !== this.tui.view().sessionID;
    const answer = isDialogHidden ? `Press ${this.tui.backKey} to answer` : "Answer here";
    const toasts = [...this.#changes].flatMap(([parent, changes]) =>
      changes.size === 0 ? [] : changesToast([...changes.values()], this.#workersByParent.get(parent) ?? [], parent === inView, answer),
    );
    this.#changes.clear();
    // One toast shows at a time.
    const toast = toasts.find(({ variant }) => variant === "warning") ?? toasts.at(-1);
    if (toast !== undefined) this.tui.toast(toast);
  }

  #open(id: string): void {
    const worker = this.#workersInView().find((candidate) => candidate.id === id);
    if (worker === undefined) return;
    if (worker.session !== "") {
      this.show(worker.session, true);
    } else if (worker.status === "pending") {
      this.tui.toast({ title: worker.name, message: "It has not started yet." });
    } else {
      this.tui.listSessions();
      const message = `It runs outside this OpenCode.\nFollow it with /covey.trace.${worker.name}\nor in a shell: covey open ${id}`;
      this.tui.toast({ title: worker.name, message, variant: "warning", duration: 10_000 });
    }
  }

  #list(): void {
    const options = this.#workersInView().map(({ id, name, title, status }) => ({ title: name, value: id, description: title, footer: status }));
    if (options.length === 0) this.tui.toast({ message: "This session has no workers. Ask its agent to start some." });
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
      if (options.length === 0) this.tui.toast({ title: name, message: `It is ${status}, and has taken no step.` });
      else this.#choose(`${name}: ${status}, newest step first`, options, () => id);
    } catch (error) {
      this.tui.toast({ title: `Cannot trace ${name}`, message: plain(String(error)), variant: "error" });
    }
  }

  /** Shows a list in which Enter opens a worker. */
  #choose(title: string, options: Option[], workerOf: (value: unknown) => string): void {
    this.tui.choose(title, options, (value) => {
      this.#open(workerOf(value));
    });
  }
}

/** Lets covey reach a TUI on a socket, and keeps its view in a file. It returns the clean-up. */
export function connect(tui: Tui, covey: string, socket: string, viewFile: string): () => void {
  const screen = new Screen(tui, covey, viewFile);
  screen.poll();
  const timer = setInterval(screen.poll.bind(screen), viewInterval).unref();
  const server = listenPrivately(socket, async (incoming) => {
    const request = await json(incoming);
    const { sessionID, isChild = false, workers = [], quiet = false } = request as DaemonRequest;
    if (incoming.url === "/announce") screen.announce(sessionID, workers, quiet);
    else if (incoming.url === "/show") screen.show(sessionID, isChild);
    else return tui.serve?.(incoming.url ?? "", request) ?? { status: 404 };
    return { status: 204 };
  });
  return () => {
    clearInterval(timer);
    server.close();
    for (const file of [socket, viewFile]) rmSync(file, { force: true });
  };
}
