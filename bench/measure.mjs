import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const commandPath = (name) => join(import.meta.dirname, '../dist/bin', `${name}.cjs`);

/** Extra certificates add a fixed cost to every start of Node, which would flatter each ratio to `node -e 0`. */
export const cleanEnv = { PATH: process.env.PATH, HOME: process.env.HOME };

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.ceil((sorted.length - 1) / 2)]) / 2;
}

export async function elapsedMs(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Runs the contenders in turn, `rounds` times over, and gives the median of the numbers that each returns. */
export async function interleaved(rounds, contenders) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of Object.entries(contenders)) samples[name].push(await measure());
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

/** Milliseconds that a whole Node process takes. It must exit 0. */
export function processMs(args, { env, ...options } = {}) {
  const began = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, {
    env: { ...cleanEnv, ...env },
    maxBuffer: 1 << 30,
    ...options,
  });
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited ${status}: ${stderr}`);
  return performance.now() - began;
}

export const bareNodeMs = () => processMs(['-e', '0']);

export async function inScratch(work) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'agentrt-bench-')));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
