import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A proxy that hands all of the browser's traffic to covey, so that none leaves the machine and a test can cut it. */
export interface Relay {
  url: string;
  cut(): void;
  restore(): void;
  close(): void;
}

export async function startRelay(covey: URL): Promise<Relay> {
  const open = new Set<Socket>();
  let isCut = false;

  const server = createServer((browser) => {
    if (isCut) {
      browser.destroy();
      return;
    }
    const upstream = connect(Number(covey.port), covey.hostname);
    for (const [from, to] of [[browser, upstream], [upstream, browser]] as const) {
      open.add(from);
      from.pipe(to);
      from.on("error", () => to.destroy());
      from.on("close", () => {
        open.delete(from);
        to.end();
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  function cut() {
    isCut = true;
    for (const socket of open) socket.destroy();
  }
  return {
    url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}`,
    cut,
    restore() {
      isCut = false;
    },
    close() {
      cut();
      server.close();
    },
  };
}
