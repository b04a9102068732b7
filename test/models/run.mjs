// `npm run test:models`. Its arguments go to Vitest, so `-- programs.real` tests only claude and llm.
// TRIES=2 makes a short run, VERBOSE=1 prints each reply, and THREADS sets the model's threads. With one thread, each
// server's tests take 40 to 60 minutes.
import { join } from 'node:path';
import { installAll } from './install.mjs';
import { nodeIsolated, requireIsolation } from './isolated.mjs';

process.chdir(join(import.meta.dirname, '../..'));

try {
  requireIsolation();
  installAll();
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
  'test/models',
];
process.exitCode = nodeIsolated([...vitest, ...process.argv.slice(2)]);
