import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { npmEnv } from '../scripts/npm-env.mjs';
import { scratch } from './support/scratch.ts';

function headersOf(version: string) {
  const [major, minor, patch] = version.split('.');
  const text = `#define NODE_MAJOR_VERSION ${major}\n#define NODE_MINOR_VERSION ${minor}\n#define NODE_PATCH_VERSION ${patch}\n`;
  return { 'include/node/node_version.h': text };
}

test.each([
  ['names the headers beside node', headersOf(process.versions.node), '', true],
  ["leaves the user's own nodedir alone", headersOf(process.versions.node), 'nodedir=/elsewhere', false],
  ['does not name the headers of another version', headersOf('1.2.3'), '', false],
  ['names none where there are none', {}, '', false],
])('set-up %s', (_, files, npmrc, isNamed) => {
  const prefix = scratch({ ...files, 'user.npmrc': npmrc, 'global.npmrc': '' });
  for (const name of Object.keys(process.env)) if (/^npm_config_/i.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('npm_config_userconfig', join(prefix, 'user.npmrc'));
  vi.stubEnv('npm_config_globalconfig', join(prefix, 'global.npmrc'));
  expect(npmEnv(join(prefix, 'bin/node')).npm_config_nodedir).toBe(isNamed ? prefix : undefined);
});
