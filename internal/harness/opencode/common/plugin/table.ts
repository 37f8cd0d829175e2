/** What the plugin keeps of a session. Each version has its own shapes of a session, a request and a tool call. */
export interface Session<Info, Ask, Call> {
  info?: Info;
  busy: boolean;
  /** When its status last changed. */
  since: number;
  /** When it will try a failed model call again, while it sleeps until then. */
  retryAt?: number | undefined;
  delegates: boolean;
  /** The requests that wait, by their id. */
  asks: Map<string | undefined, Ask>;
  /** This turn's tool calls, by their id. */
  calls: Map<string | undefined, Call>;
}

/** The sessions of a process, by their id. */
export class SessionTable<Info, Ask, Call> extends Map<string, Session<Info, Ask, Call>> {
  /** Returns a session, which it adds if it is new. */
  ensure(id: string): Session<Info, Ask, Call> {
    const session = this.get(id) ?? { busy: false, since: 0, delegates: false, asks: new Map(), calls: new Map() };
    this.set(id, session);
    return session;
  }

  /** Returns a session whose status changes now, which ends any sleep. */
  change(id: string): Session<Info, Ask, Call> {
    return Object.assign(this.ensure(id), { since: Date.now(), retryAt: undefined });
  }
}
