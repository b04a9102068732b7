// A program that is started for every call can keep on disk what depends on a text alone, such as its parse: loading
// the YAML parser takes as long as starting Node.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../core/index.ts';

let folder: string | undefined;

/** From now on, in this process. The folder is for one build, and whoever can write it decides what a declaration says. */
export function rememberIn(path: string): void {
  folder = path;
}

/** JSON would keep a date or an infinite number as something else. */
function onlyJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const scalar = key === 'scalar' ? this[key] : null;
  const isKept = scalar === null || /string|boolean/.test(typeof scalar) || Number.isFinite(scalar);
  if (!isKept) throw new Error('it is not JSON');
  return value;
}

/** What `compute` gave for this text before, if `rememberIn` was called. */
export function remembered<Value>(text: string, compute: () => Value): Value {
  if (folder === undefined) return compute();
  const file = join(folder, `${sha256(text)}.json`);
  try {
    return JSON.parse(readFileSync(file, 'utf8')) as Value;
  } catch {
    // It is not there yet, or a power cut left a part of it.
  }
  try {
    const json = JSON.stringify(compute(), onlyJson);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, json, { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // If the text is at fault, computing it again says so.
  }
  return compute();
}
