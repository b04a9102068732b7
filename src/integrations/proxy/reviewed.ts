// A copy of each tool's definition as it was pinned, kept beside the config so that `pin` can show what changed.
// The config's pins alone decide anything.
import { readFileSync } from 'node:fs';
import { isObject } from '../../core/index.ts';
import { replaceFile } from '../../disk/index.ts';
import { pinOf, reviewedFileFor, type Listing } from '../../mcp/index.ts';

const VERSION = 1;

/** By pin. Empty if the copy is lost or damaged. */
export function readReviewed(config: string): Map<string, Listing> {
  try {
    const { tools } = JSON.parse(readFileSync(reviewedFileFor(config), 'utf8')) as { tools: Listing[] };
    return new Map(tools.filter((tool) => isObject(tool)).map((tool) => [pinOf(tool), tool]));
  } catch {
    return new Map();
  }
}

export function writeReviewed(config: string, tools: readonly Listing[]): void {
  replaceFile(reviewedFileFor(config), `${JSON.stringify({ version: VERSION, tools }, null, 2)}\n`);
}
