import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'tsdown';

const repository = join(import.meta.dirname, '../..');

/** The patched text of each file, by path. Throws unless every patch fits in exactly one place. */
export function patchedSources(patches) {
  const sources = new Map();
  for (const [file, from, to] of patches) {
    const path = join(repository, 'src', file);
    const parts = (sources.get(path) ?? readFileSync(path, 'utf8')).split(from);
    if (parts.length !== 2) throw new Error(`src/${file} holds this ${parts.length - 1} times, not once: ${from}`);
    sources.set(path, parts.join(to));
  }
  return sources;
}

/** Bundles the runtime from its source, with `patches` applied on the way, and imports it. */
export async function loadRuntime(patches = []) {
  const sources = patchedSources(patches);
  const outDir = mkdtempSync(join(tmpdir(), 'agentrt-simulation-'));
  process.on('exit', () => rmSync(outDir, { recursive: true, force: true })).setMaxListeners(0);
  const load = (path) => {
    const source = sources.get(path);
    sources.delete(path);
    return source;
  };
  await build({
    config: false,
    cwd: repository,
    entry: ['test/simulation/subject.ts'],
    outDir,
    dts: false,
    logLevel: 'silent',
    plugins: [{ name: 'patch', load }],
  });
  if (sources.size > 0) throw new Error(`patched, but not part of the runtime: ${[...sources.keys()].join(', ')}`);
  symlinkSync(join(repository, 'node_modules'), join(outDir, 'node_modules'));
  return import(pathToFileURL(join(outDir, 'subject.mjs')).href);
}
