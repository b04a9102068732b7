// Installs and builds when either is missing or out of date, so that `npm start` and `npm test` work in a fresh clone.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { npmEnv } from './npm-env.mjs';

process.chdir(join(import.meta.dirname, '..'));

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function npm(notice, args, env = process.env) {
  console.error(notice);
  // Set-up talks on stderr, which leaves stdout to the command that follows.
  const { status, error } = spawnSync('npm', args, { env, stdio: ['ignore', 2, 2] });
  if (error) console.error(`Cannot run npm: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  const notice = 'Installing dependencies. SQLite may have to compile, which takes about two minutes.';
  // The build needs the development packages, which npm would leave out under NODE_ENV=production.
  npm(notice, ['ci', '--include=dev', '--loglevel=error'], npmEnv());
}

const sources = readdirSync('src', { recursive: true })
  .filter((file) => file.includes('.') && !file.endsWith('.test.ts'))
  .map((file) => join('src', file));
const builtAt = changedAt('dist/index.js');
if ([...sources, 'package.json', 'tsdown.config.mjs'].some((file) => changedAt(file) > builtAt)) {
  npm('Building.', ['run', '--silent', 'build']);
}
