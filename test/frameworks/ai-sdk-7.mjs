// `npm run test:ai-sdk-7`: the adapters' tests, in a copy of the project that has AI SDK 7 and runs on Node 24.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cache } from '../models/cache.mjs';
import { install, run } from '../models/install.mjs';

const project = join(import.meta.dirname, '../..');
// Version 12 of SQLite's binding was compiled for the Node that installed the project.
const NEWER = { ai: 7, 'better-sqlite3': 13 };
const packages = Object.entries(NEWER).map((entry) => entry.join('@'));

install('node-24', (to) =>
  run('micromamba', 'create', '-yq', '-p', to, '--override-channels', '-c', 'conda-forge', 'nodejs=24'),
);
process.env.PATH = `${join(cache, 'node-24/bin')}:${process.env.PATH}`;
install('ai-sdk-7', (to) => run('npm', 'install', '--prefix', to, '--ignore-scripts', ...packages));

const copy = mkdtempSync(join(tmpdir(), 'agentrt-ai-sdk-7-'));
for (const name of ['package.json', 'vitest.config.mjs', 'dist', 'src', 'test', 'examples'])
  cpSync(join(project, name), join(copy, name), { recursive: true });
mkdirSync(join(copy, 'node_modules'));
for (const name of readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.'))) {
  const from = name in NEWER ? join(cache, 'ai-sdk-7') : project;
  symlinkSync(join(from, 'node_modules', name), join(copy, 'node_modules', name));
}
const vitest = ['node_modules/vitest/vitest.mjs', 'run', 'test/frameworks', ...process.argv.slice(2)];
process.exitCode = spawnSync('node', vitest, { cwd: copy, stdio: 'inherit' }).status ?? 1;
rmSync(copy, { recursive: true });
