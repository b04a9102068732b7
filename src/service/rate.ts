/** Lets `perSecond` through each second on average, and up to a second's worth at once. */
export function rateLimiter(perSecond: number, now: () => number = () => performance.now()): () => boolean {
  let left = perSecond;
  let countedAt = now();
  return () => {
    const time = now();
    left = Math.min(perSecond, left + ((time - countedAt) * perSecond) / 1000);
    countedAt = time;
    if (left < 1) return false;
    left -= 1;
    return true;
  };
}
