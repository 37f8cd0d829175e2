// The TUI half of covey's plugin. covey reaches it on PID.v2.tui, and PID.v2.view
// names its server and its tabs. It does nothing if it cannot set itself up.

import { join } from "node:path";
import type { SessionInfo } from "./api";
import { makeLiveDir } from "./folder";
import type { FormAnswer } from "./forms";
import { ignore } from "./ignore";
import { readInstallation } from "./installed";
import type { Toast } from "./news";
import { failure } from "./routes";
import { connect, type Command, type Option, type Tui } from "./screen";

interface KeymapCommand {
  id: string;
  title: string;
  group: string;
  palette: true;
  slash: { name: string; aliases: string[] };
  run(): void;
}

/** The parts of OpenCode's TUI API that covey uses. */
interface Api {
  client: {
    server: { info(): Promise<{ pid: number }> };
    session: { form: Record<"reply" | "cancel", (answer: FormAnswer) => Promise<void>> };
  };
  data: {
    on(event: "server.connected", handle: () => void): () => void;
    on(event: "rpc.covey-workers.hold", handle: (event: { data: { rootID: string; toast: Toast } }) => void): () => void;
    session: { get(id: string): SessionInfo | undefined; root(id: string): string };
  };
  keymap: { layer(make: () => { mode: "global"; commands: KeymapCommand[] }): void; dispatch(id: string): void };
  /** A layer that reads such a store is made again when that changes. */
  storage: { memory<T>(key: string, options: { initial: T }): [T, (edit: (draft: T) => void) => void] };
  ui: {
    router: { current(): { sessionID?: string }; navigate(to: { type: "session"; sessionID: string }): void };
    tabs: { list(): { sessionID: string }[] };
    toast: { show(toast: Toast): void };
    dialog: { select(list: { title: string; options: Option[] }): Promise<unknown>; set(look: { size: "large" }): void; clear(): void };
  };
}

function offerCommands({ keymap, storage }: Api): (commands: Command[]) => void {
  let offered: Command[] = [];
  const [store, edit] = storage.memory("commands", { initial: { revision: 0 } });
  keymap.layer(() => ({
    mode: "global",
    commands: (store.revision === 0 ? [] : offered).map(({ name, alias, title, run }) => {
      return { id: name, title, group: "covey", palette: true, slash: { name, aliases: [alias] }, run };
    }),
  }));
  return (commands) => {
    offered = commands;
    edit((draft) => draft.revision++);
  };
}

/** Returns the pid of the TUI's server, which changes when the service restarts. */
function followServer({ client, data }: Api): () => number {
  let pid = 0;
  const ask = () => void client.server.info().then((info) => (pid = info.pid), ignore);
  data.on("server.connected", ask);
  ask();
  return () => pid;
}

/** Tells of a held session that is one of the TUI's tabs. It returns the clean-up. */
function showHolds({ data, ui }: Api, tui: Tui): () => void {
  return data.on("rpc.covey-workers.hold", ({ data: { rootID, toast } }) => {
    if (data.session.root(tui.view().sessionID) === rootID) tui.toast(toast);
    else if (ui.tabs.list().some(({ sessionID }) => sessionID === rootID)) tui.toast({ ...toast, title: data.session.get(rootID)?.title ?? "Another tab" });
  });
}

function adapt(api: Api): Tui {
  const { client, data, keymap, ui } = api;
  const server = followServer(api);
  return {
    backKey: "Esc",
    childShowsDialogs: false,
    view() {
      const { sessionID = "" } = ui.router.current();
      const root = sessionID === "" ? "" : data.session.root(sessionID);
      const tabs = [...new Set([root, ...ui.tabs.list().map((tab) => tab.sessionID)])].flatMap((id) => {
        const info = data.session.get(id);
        return info === undefined ? [] : { id, directory: info.location.directory, title: info.title, onScreen: id === root };
      });
      return { sessionID, server: server(), tabs };
    },
    parentOf: (sessionID) => data.session.get(sessionID)?.parentID,
    navigate(sessionID) {
      ui.dialog.clear();
      ui.router.navigate({ type: "session", sessionID });
    },
    listSessions() {
      keymap.dispatch("session.list");
    },
    setCommands: offerCommands(api),
    toast(toast) {
      ui.toast.show(toast);
    },
    choose(title, options, onSelect) {
      ui.dialog.select({ title, options }).then((value) => {
        if (value !== undefined) onSelect(value);
      }, ignore);
      ui.dialog.set({ size: "large" });
    },
    async serve(route, body) {
      const form = body as FormAnswer;
      if (route !== "/form") return { status: 404 };
      return client.session.form[form.answer === undefined ? "cancel" : "reply"](form).then(() => ({ status: 200, body: {} }), failure);
    },
  };
}

function start(api: Api): (() => void) | undefined {
  try {
    const installed = readInstallation();
    if (installed === undefined) return undefined;
    const stem = join(makeLiveDir(), `${String(process.pid)}.v2`);
    const tui = adapt(api);
    const cleanUps = [connect(tui, installed.covey, `${stem}.tui`, `${stem}.view`), showHolds(api, tui)];
    return () => {
      for (const cleanUp of cleanUps) cleanUp();
    };
  } catch {
    return undefined;
  }
}

export default { id: "covey.tui", setup: start };
