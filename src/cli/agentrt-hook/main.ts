#!/usr/bin/env node
// Starts the hook from compiled code. A host starts it for every call, and compiling would be half of its time. The
// code is kept beside its source, where only those who could change the hook anyway can write.
import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

type Loaded = { exports: unknown };
type Wrapper = (
  exports: unknown,
  require: (id: string) => unknown,
  module: Loaded,
  file: string,
  folder: string,
) => void;

/** Compiles every function, and not only those that this one start happens to call. */
function compileAndKeep(source: string, filename: string, cacheFile: string): Script {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8');
  const draft = `${cacheFile}.${process.pid}`;
  try {
    writeFileSync(draft, '');
    setFlagsFromString('--no-lazy');
    const script = new Script(source, { filename });
    setFlagsFromString('--lazy');
    writeFileSync(draft, script.createCachedData(), { flush: true });
    renameSync(draft, cacheFile);
    return script;
  } catch {
    // The package's folder is read-only, so the hook starts more slowly.
    return new Script(source, { filename });
  }
}

function compile(filename: string): Script {
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
  // V8 itself checks only the length of the source.
  const cacheFile = `${filename}.${process.version}-${process.arch}-${statSync(filename).ctimeMs}.compiled`;
  if (!statSync(cacheFile, { throwIfNoEntry: false })) return compileAndKeep(source, filename, cacheFile);
  return new Script(source, { filename, cachedData: readFileSync(cacheFile) });
}

/** Few calls need these modules of Node's, so each is loaded when a member of it is first read. */
const SELDOM_NEEDED = /^node:(child_process|fs\/promises|timers\/promises|zlib)$/;

function requireOutside(id: string): unknown {
  // It is at hand, and requiring it would load Node's loader of ES modules.
  if (id === 'node:module') return module.constructor;
  const loaded = (): object => module.require(id) as object;
  return SELDOM_NEEDED.test(id) ? new Proxy({}, { get: (_, name): unknown => Reflect.get(loaded(), name) }) : loaded();
}

const modules = new Map<string, Loaded>();

function load(file: string): unknown {
  const known = modules.get(file);
  if (known) return known.exports;
  const loaded = { exports: {} };
  modules.set(file, loaded);
  const folder = dirname(file);
  const requireFrom = (id: string): unknown => (id.startsWith('.') ? load(join(folder, id)) : requireOutside(id));
  (compile(file).runInThisContext() as Wrapper)(loaded.exports, requireFrom, loaded, file, folder);
  return loaded.exports;
}

try {
  load(join(__dirname, 'hook', 'program.cjs'));
} catch (error) {
  // Any other exit code would let the host run its tool.
  console.error(error);
  process.exit(2);
}
