// The programs that tests need. Without one its tests are skipped, and say so, except in CI, where they fail.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

// Debian puts servers in /usr/sbin, which is not on every user's PATH.
const folders = [...process.env.PATH.split(delimiter), '/usr/sbin'];

export function reportMissing(name) {
  if (process.env.CI) throw new Error(`${name} is not installed, and CI must test against it`);
  console.warn(`${name} is not installed, so the tests that need it are skipped.`);
}

/** A program's path. A missing one is reported, and gives undefined. */
export function findProgram(name) {
  const path = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!path) reportMissing(name);
  return path;
}
