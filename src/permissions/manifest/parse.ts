import { closeSync, openSync, readSync } from 'node:fs';
import { AgentrtError, codeOf, messageOf } from '../../core/index.ts';
import { yaml } from '../yaml.ts';
import type { FOREIGN_FORMAT } from './foreign.ts';
import { contentHash, FORMAT, type Manifest } from './format.ts';
import { viewOf } from './view.ts';

/** A manifest that Agents.KT wrote. */
export interface ForeignManifest {
  readonly format: typeof FOREIGN_FORMAT;
  readonly [key: string]: unknown;
}

const MAX_MANIFEST_LENGTH = 64 * 2 ** 20;

const READ_PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file; agentrt manifest generate --out writes one',
  EISDIR: 'it is a folder; name a manifest file',
};

const invalid = (source: string, problem: string): AgentrtError =>
  new AgentrtError('invalid_manifest', `${source} is not a valid manifest: ${problem}`);

/** Checks a manifest's shape and, if it is ours, its hash. Throws `invalid_manifest`. */
export function checkManifest(value: unknown, source: string): Manifest | ForeignManifest {
  viewOf(value, source);
  const manifest = value as Manifest | ForeignManifest;
  const { manifestSha256, ...content } = manifest;
  if (manifest.format === FORMAT && manifestSha256 !== contentHash(content)) {
    throw invalid(source, 'its manifestSha256 does not match its content; generate it again instead of editing it');
  }
  return manifest;
}

/** Reads JSON or YAML, in our format or that of Agents.KT. Throws `invalid_manifest`, naming `source`. */
export function parseManifest(text: string, source = 'the text'): Manifest | ForeignManifest {
  if (text.length > MAX_MANIFEST_LENGTH) throw invalid(source, 'it is over 64 MiB');
  if (text.includes('\0')) throw invalid(source, 'it is not UTF-8 text; save it as UTF-8');
  if (text.trim() === '') throw invalid(source, 'it is empty; generate it again');
  if (/^<{7} /m.test(text))
    throw invalid(source, 'it holds a merge conflict; merge the sources, then generate it again');
  let value: unknown;
  try {
    // Trimming also drops a byte order mark. YAML goes by way of JSON, so that both give the same values.
    value = JSON.parse(/^\s*\{/.test(text) ? text.trim() : JSON.stringify(yaml().parse(text, { logLevel: 'error' })));
  } catch (error) {
    throw invalid(source, messageOf(error).replace(/:?\n.*/s, ''));
  }
  return checkManifest(value, source);
}

/** Reads a file in chunks and stops once past the size limit, since a pipe's size is not known in advance. */
function readBounded(path: string): string {
  const file = path === '-' ? 0 : openSync(path, 'r');
  try {
    const chunks: Buffer[] = [];
    const buffer = Buffer.allocUnsafe(2 ** 20);
    for (let size = 0, count = 1; count > 0; size += count) {
      if (size > MAX_MANIFEST_LENGTH) throw new Error('it is over 64 MiB');
      count = readSync(file, buffer);
      chunks.push(Buffer.from(buffer.subarray(0, count)));
    }
    return Buffer.concat(chunks).toString();
  } finally {
    if (path !== '-') closeSync(file);
  }
}

/** `parseManifest` for a file or, for `-`, stdin. */
export function readManifest(path: string): Manifest | ForeignManifest {
  let text: string;
  try {
    text = readBounded(path);
  } catch (error) {
    const problem = READ_PROBLEMS[codeOf(error) ?? ''] ?? messageOf(error);
    throw new AgentrtError('unreadable_manifest', `cannot read ${path}: ${problem}`, { cause: error });
  }
  return parseManifest(text, path === '-' ? 'stdin' : path);
}
