/** Drops a failure that has nobody to hear it. Left unhandled, it would reach the terminal. */
export function ignore(): undefined {
  return undefined;
}
