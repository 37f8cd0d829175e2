import type { Schemas } from "./types";

/** What has changed since the page last fetched. */
export class Changes {
  private readonly runs = new Set<string>();
  private asks = false;
  private teams = false;
  private everything = false;

  add(event: Schemas["Event"]) {
    const run = event.run?.id ?? event.removed;
    if (run) this.runs.add(run);
    if (event.ask || event.removed) this.asks = true;
    if (event.team) this.teams = true;
  }

  addEverything() {
    this.everything = true;
  }

  /** Whether a query is stale. Its key starts with its topic. One that is not named here goes stale at every change. */
  invalidates([topic, run]: readonly unknown[]): boolean {
    if (this.everything) return true;
    switch (topic) {
      case "text":
      case "diff":
      case "fleet":
      case "harnesses":
      case "hosts":
      case "prices":
      case "quota":
      case "search":
      case "turns":
        return false;
      case "steps":
        return typeof run === "string" && this.runs.has(run);
      case "projects":
      case "usage":
      case "stats":
        return this.runs.size > 0;
      default:
        return this.runs.size > 0 || this.asks || this.teams;
    }
  }
}
