import { randomUUID } from "node:crypto";

/** Holds model calls until covey has counted those before them. An abort ends the wait. */
export class Gate {
  readonly #waiting = new Map<string, () => void>();

  hold(announce: (ticket: string) => void): Promise<void> {
    const ticket = randomUUID();
    return new Promise((resolve) => {
      this.#waiting.set(ticket, resolve);
      announce(ticket);
    });
  }

  admit(ticket: string): void {
    this.#waiting.get(ticket)?.();
    this.#waiting.delete(ticket);
  }
}
