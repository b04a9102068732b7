// The environment for the Python package's tests and checks, kept in python/.venv. As a program, it runs the checks.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const pythonFolder = join(import.meta.dirname, '../python');
const venv = join(pythonFolder, '.venv');

const probe = 'import sys, ensurepip; assert sys.version_info >= (3, 11); print(sys.executable, sys.version)';
const found = spawnSync('python3', ['-c', probe], { encoding: 'utf8' });
export const hasPython = found.status === 0;
export const NO_PYTHON = 'there is no python3 of version 3.11 or later, with venv';

function run(program, ...args) {
  // On stderr, which leaves stdout to the command that follows.
  const { status } = spawnSync(program, args, { cwd: pythonFolder, stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed`);
}

/** Makes the environment if it is missing or out of date, and gives the path of its Python. */
export function preparePython() {
  if (!hasPython) throw new Error(NO_PYTHON);
  const python = join(venv, 'bin/python');
  const stamp = join(venv, 'made-from');
  const files = ['requirements-dev.txt', 'pyproject.toml'].map((name) =>
    readFileSync(join(pythonFolder, name), 'utf8'),
  );
  const wanted = [venv, found.stdout, ...files].join('\n');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return python;

  console.error('Making python/.venv, which takes about half a minute.');
  run('python3', '-m', 'venv', '--clear', venv);
  // Every version is pinned, so nothing is left to resolve. Python compiles the few modules that are used.
  const install = ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', '--no-deps', '--no-compile'];
  run(python, ...install, '--requirement', 'requirements-dev.txt');
  run(python, ...install, '--no-build-isolation', '--editable', '.');
  writeFileSync(stamp, wanted);
  return python;
}

if (process.argv[1] === import.meta.filename) {
  const python = preparePython();
  run(python, '-m', 'ruff', 'check', '--config', 'pyproject.toml', '.', '../bench');
  run(python, '-m', 'ruff', 'format', '--check', '--config', 'pyproject.toml', '.', '../bench');
  run(python, '-m', 'mypy');
}
