// The TUI half of covey's plugin. covey reaches it on PID.tui.sock, and PID.view
// names the session on screen. It does nothing if it cannot set itself up.

import { join } from "node:path";
import { makeLiveDir } from "./folder";
import { ignore } from "./ignore";
import { readInstallation } from "./installed";
import type { Toast } from "./news";
import { connect, type Option, type Tui } from "./screen";

interface Command {
  name: string;
  slashName: string;
  slashAliases: string[];
  title: string;
  category: string;
  namespace: "palette";
  run(): void;
}

/** The parts of OpenCode's TUI API that covey uses. */
interface Api {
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

function adapt({ route, state, keymap, ui }: Api): Tui {
  let unregister: (() => void) | undefined;
  return {
    backKey: "Up",
    childShowsDialogs: true,
    view: () => ({ sessionID: route.current.params?.sessionID ?? "" }),
    parentOf: (sessionID) => state.session.get(sessionID)?.parentID,
    navigate(sessionID) {
      ui.dialog.clear();
      route.navigate("session", { sessionID });
    },
    listSessions() {
      keymap.dispatchCommand("session.list");
    },
    setCommands(commands) {
      unregister?.();
      unregister = keymap.registerLayer({
        commands: commands.map(({ name, alias, title, run }) => {
          return { name, slashName: name, slashAliases: [alias], title, category: "covey", namespace: "palette", run };
        }),
      });
    },
    toast(toast) {
      ui.toast(toast);
    },
    choose(title, options, choose) {
      const onSelect = ({ value }: Option) => {
        choose(value);
      };
      ui.dialog.replace(() => ui.DialogSelect({ title, options, onSelect }));
      ui.dialog.setSize("large");
    },
  };
}

function start(api: Api): void {
  const installed = readInstallation();
  if (installed === undefined) return;
  const stem = join(makeLiveDir(), String(process.pid));
  api.lifecycle.onDispose(connect(adapt(api), installed.covey, `${stem}.tui.sock`, `${stem}.view`));
}

export default {
  id: "covey",
  tui: (api: Api): Promise<void> => Promise.resolve(api).then(start).catch(ignore),
};
