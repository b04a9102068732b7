// The last release, built from this repository's history, to measure beside the working tree.
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inScratch } from './measure.mjs';

const RELEASE = process.env.BENCH_RELEASE ?? '23805ed';
const repository = join(import.meta.dirname, '..');

/** Calls `work` with that release's library. It runs on the working tree's dependencies. */
export const withReleased = (work) =>
  inScratch(async (folder) => {
    const input = execFileSync('git', ['archive', RELEASE], { cwd: repository, maxBuffer: 1 << 30 });
    execFileSync('tar', ['-x'], { cwd: folder, input });
    symlinkSync(join(repository, 'node_modules'), join(folder, 'node_modules'));
    execFileSync('npm', ['run', 'build'], { cwd: folder, stdio: 'pipe' });
    return work(await import(pathToFileURL(join(folder, 'dist/index.js')).href));
  });
