// `npm run test:models`. Its arguments go to Vitest.
import { join } from 'node:path';
import { installAll } from './install.mjs';
import { nodeIsolated } from './isolated.mjs';

process.chdir(join(import.meta.dirname, '../..'));

try {
  if (nodeIsolated(['-e', '']) !== 0)
    throw new Error('These tests need Linux, with unshare (util-linux), ip (iproute2) and user namespaces allowed.');
  installAll();
} catch (error) {
  console.error(error.message);
  process.exit(1);
}

const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/models/vitest.config.mjs'];
process.exitCode = nodeIsolated([...vitest, ...process.argv.slice(2)]);
