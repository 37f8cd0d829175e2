import { setTimeout as sleep } from "node:timers/promises";
import { request, sessionPath, type Project } from "./api";
import { Gate } from "./gate";
import { ignore } from "./ignore";
import { Processes } from "./processes";

const abortInterval = 50;
const abortTimeout = 1500;

/** A session that runs as one of covey's workers, for as long as the daemon listens to its events. */
export class Subagent {
  readonly gate = new Gate();
  readonly processes: Processes;
  /** Counts the daemon's prompts that are yet to be answered. */
  prompts = 0;

  constructor(
    private readonly project: Project,
    private readonly sessionID: string,
    readonly run: string,
    readonly send: (event: object) => void,
  ) {
    this.processes = new Processes(run);
  }

  holdCall(): Promise<void> {
    return this.gate.hold((ticket) => {
      this.send({ type: "covey.gate", properties: { sessionID: this.sessionID, ticket } });
    });
  }

  /** Stops a worker whose daemon is gone. Its gate stays shut, so it makes no further call. */
  async abandon(isResumed: () => boolean): Promise<void> {
    await this.processes.scan();
    const aborted = this.#abort(isResumed);
    await Promise.race([aborted, sleep(abortTimeout, undefined, { ref: false })]);
    if (!isResumed()) await this.processes.kill();
    await aborted;
  }

  /** An abort does nothing to a prompt that OpenCode has yet to start on. */
  async #abort(isResumed: () => boolean): Promise<void> {
    while (this.prompts > 0 && !isResumed()) {
      await request(this.project, "POST", sessionPath(this.sessionID, "/abort")).catch(ignore);
      await sleep(abortInterval);
    }
  }
}
