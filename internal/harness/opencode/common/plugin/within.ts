/** In milliseconds. */
const tick = 15;

/**
 * Fails if a promise takes longer than some milliseconds. It counts ticks, and not the clock's
 * time: OpenCode often blocks its event loop for longer, with the answer already waiting.
 */
export function within<T>(timeout: number, promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    let left = timeout;
    const timer = setInterval(() => {
      left -= tick;
      if (left > 0) return;
      clearInterval(timer);
      reject(new Error("timed out"));
    }, tick);
    void promise.then(resolve, reject).finally(() => {
      clearInterval(timer);
    });
  });
}
