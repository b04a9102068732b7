// Loading the YAML parser takes as long as starting Node. A program that is started for every call can keep what the
// parser made of each text. All that follows the parse is still done each time.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../core/index.ts';

const VERSION = 1;
let folder: string | undefined;

/** From now on, in this process. Whoever can write the folder decides what a declaration says. */
export function keepParsedYaml(path: string): void {
  folder = path;
}

/** JSON would keep a date or an infinite number as something else. */
function onlyJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const scalar = key === 'scalar' ? this[key] : null;
  const isKept = scalar === null || /string|boolean/.test(typeof scalar) || Number.isFinite(scalar);
  if (!isKept) throw new Error('it is not JSON');
  return value;
}

export function parsedOnce<Tree>(text: string, parse: () => Tree): Tree {
  if (folder === undefined) return parse();
  const file = join(folder, `${VERSION}-${sha256(text)}.json`);
  try {
    return JSON.parse(readFileSync(file, 'utf8')) as Tree;
  } catch {
    // It is not there yet, or a power cut left a part of it.
  }
  try {
    const json = JSON.stringify(parse(), onlyJson);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, json, { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // If the text is at fault, parsing it again says so.
  }
  return parse();
}
