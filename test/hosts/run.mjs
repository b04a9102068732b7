// `npm run test:hosts`. Its arguments go to Vitest.
import { join } from 'node:path';
import { fromNpm, install } from '../models/install.mjs';
import { nodeIsolated, requireIsolation } from '../models/isolated.mjs';
import { DRIVERS } from './drivers.mjs';

process.chdir(join(import.meta.dirname, '../..'));

try {
  requireIsolation();
  for (const driver of Object.values(DRIVERS)) install(driver.package.replace(/^.*\//, ''), fromNpm(driver.package));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}

const vitest = [
  'node_modules/vitest/vitest.mjs',
  'run',
  '--config',
  'test/models/vitest.config.mjs',
  '--dir',
  'test/hosts',
];
process.exitCode = nodeIsolated([...vitest, ...process.argv.slice(2)]);
