import fc from 'fast-check';

// One seed, so that a run repeats. SEED tries another.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20261225) });
