// Where no prebuilt SQLite can be fetched, npm compiles it with node-gyp, which first downloads Node's headers unless
// npm's `nodedir` names a folder that has them. That download fails offline, and most installs of Node include them.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Whether `prefix` holds the headers of the running Node. Those of another version would build an unusable addon. */
function hasHeaders(prefix) {
  const file = join(prefix, 'include/node/node_version.h');
  if (!existsSync(file)) return false;
  const parts = readFileSync(file, 'utf8').matchAll(/^#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)/gm);
  return [...parts].map(([, number]) => number).join('.') === process.versions.node;
}

function isNodedirSet() {
  const { stdout } = spawnSync('npm', ['config', 'get', 'nodedir'], { encoding: 'utf8' });
  return !['', 'undefined', 'null'].includes(stdout?.trim() ?? '');
}

/**
 * The environment for an `npm` that may compile. It names the headers beside `node`, unless the user has named others.
 */
export function npmEnv(node = process.execPath) {
  const prefix = join(node, '../..');
  return hasHeaders(prefix) && !isNodedirSet() ? { ...process.env, npm_config_nodedir: prefix } : process.env;
}
