import type { Context } from "./api";

/** The plugin's contexts, one for each directory that OpenCode has open. It closes one after an idle hour. */
export class Directories {
  readonly #open = new Map<string, Context>();

  /** Sessions belong to no directory, so any context reaches them all, even a closed one. */
  constructor(public any: Context) {}

  /** Returns the function that notes the context's end. */
  add(context: Context): () => void {
    const { directory } = context.location;
    this.#open.set(directory, context);
    this.any = context;
    return () => {
      if (this.#open.get(directory) === context) this.#open.delete(directory);
      this.any = [...this.#open.values()].at(-1) ?? context;
    };
  }

  /** Returns the context of a directory. If that is closed, it has OpenCode open it for a later call. */
  async find(directory: string): Promise<Context | undefined> {
    if (!this.#open.has(directory)) await this.any.agent.list({ location: { directory } });
    return this.#open.get(directory);
  }
}
