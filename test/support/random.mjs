/** A seeded source of choices: a Weyl sequence through the MurmurHash3 finaliser. */
export function seeded(seed) {
  const mix = (n) => {
    n = Math.imul(n ^ (n >>> 16), 0x85ebca6b);
    n = Math.imul(n ^ (n >>> 13), 0xc2b2ae35);
    return (n ^ (n >>> 16)) >>> 0;
  };
  let state = mix(seed);
  const next = () => mix((state = (state + 0x9e3779b9) | 0)) / 2 ** 32;
  const below = (bound) => Math.floor(next() * bound);
  return { below, chance: (odds) => next() < odds, pick: (items) => items[below(items.length)] };
}
