/** What both versions say of a session's place in its tree. */
export interface Relative {
  id: string;
  parentID?: string;
  metadata?: { covey_run?: string };
}

/** Returns a session and its ancestors, the root last. */
export async function lineageOf<T extends Relative>(sessionID: string, describe: (id: string) => Promise<T>): Promise<T[]> {
  const lineage: T[] = [];
  const ids = new Set([sessionID]); // which ends a circle
  for (const id of ids) {
    const session = await describe(id);
    lineage.push(session);
    if (session.parentID !== undefined) ids.add(session.parentID);
  }
  return lineage;
}

/** Reports whether a session is a subagent that covey has started. A fork, and a child, may only have copied the mark. */
export function isWorker({ metadata }: Relative, parent: Relative | undefined): boolean {
  return parent !== undefined && metadata?.covey_run !== undefined && metadata.covey_run !== parent.metadata?.covey_run;
}
