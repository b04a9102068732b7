// How a project of each language is recognised, and how its tests are run.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { isObject, parseJson, shellWord } from '../core/index.ts';
import { readText } from '../disk/index.ts';

export interface Testing {
  /** Entries for `permissions.exec`. The first runs the tests. */
  readonly exec: readonly [string, ...string[]];
  /** What to add to the first entry so that it finds all the tests. */
  readonly args?: string;
  readonly scratch: readonly string[];
}

export interface Language {
  readonly name: string;
  /** A file at the top of the project that says it is one. */
  readonly marker: RegExp;
  readonly source: RegExp;
  /** `files` are the project's, from its root. */
  testing(root: string, files: readonly string[]): Testing;
}

/** Where each tool writes in the project, by a word that shows that it is used. */
const NODE_OUTPUT = {
  vitest: ['coverage', 'node_modules/.vite', 'node_modules/.vite-temp'],
  jest: ['coverage'],
  c8: ['coverage'],
  nyc: ['coverage', '.nyc_output', 'node_modules/.cache'],
  tap: ['coverage', '.tap', '.nyc_output', 'node_modules/.cache'],
  ava: ['node_modules/.cache'],
  xo: ['node_modules/.cache'],
  babel: ['node_modules/.cache'],
};

function nodeTesting(root: string, files: readonly string[]): Testing {
  const manifest = parseJson(readText(join(root, 'package.json')));
  const scripts = isObject(manifest) && isObject(manifest['scripts']) ? manifest['scripts'] : {};
  if (typeof scripts['test'] !== 'string' || scripts['test'].includes('no test specified'))
    return { exec: ['node --test'], scratch: [] };
  // A script reaches the others that it names, and those before and after each.
  const reached = new Set(['test']);
  const words = new Set<string>();
  for (const name of reached) {
    for (const word of [`pre${name}`, `post${name}`, ...String(scripts[name]).split(/[^\w:-]+/)]) {
      words.add(word);
      if (Object.hasOwn(scripts, word)) reached.add(word);
    }
  }
  const isBuilt = ['build', 'tsc', 'tsup', 'tsdown', 'rollup'].some((word) => words.has(word));
  const ignored = readText(join(root, '.gitignore'));
  const built = ['dist', 'build', 'lib', 'out'].filter(
    (folder) =>
      isBuilt &&
      !files.some((file) => file.startsWith(`${folder}/`)) &&
      new RegExp(`^/?${folder}/?\\s*$`, 'm').test(ignored),
  );
  const manager = Object.entries({ 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn' }).find(([lock]) =>
    files.includes(lock),
  );
  return {
    exec: [`${manager?.[1] ?? 'npm'} test`, ...(words.has('vitest') ? ['npx vitest run'] : [])],
    scratch: [...Object.entries(NODE_OUTPUT).flatMap(([tool, folders]) => (words.has(tool) ? folders : [])), ...built],
  };
}

function pythonTesting(root: string, files: readonly string[]): Testing {
  const venv = ['.venv', 'venv', 'env'].find((folder) => existsSync(join(root, folder, 'pyvenv.cfg')));
  const python = venv ? `${venv}/bin/python` : 'python3';
  const settings = files.filter((file) =>
    /^(pyproject\.toml|setup\.(cfg|py)|tox\.ini|[^/]*requirements.*\.txt)$/.test(file),
  );
  const tests = files.filter((file) => /(^|\/)(test[^/]*|[^/]*_test)\.py$/.test(file)).slice(0, 20);
  const text = [...settings, ...tests].map((file) => readText(join(root, file))).join('\n');
  const usesPytest =
    /pytest|^def test/m.test(text) || files.some((file) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(file));
  if (!usesPytest && text.includes('unittest')) {
    // By itself it looks only in packages, and passes when it finds no test.
    const folder = posix.dirname(tests.find((file) => !file.includes('/')) ?? tests[0] ?? '.');
    const isFound = folder === '.' || files.includes(`${folder}/__init__.py`);
    return { exec: [`${python} -m unittest`], args: isFound ? '' : ` discover -s ${shellWord(folder)}`, scratch: [] };
  }
  return {
    exec: [`${python} -m pytest`],
    scratch: ['.pytest_cache', ...(text.includes('hypothesis') ? ['.hypothesis'] : [])],
  };
}

export const LANGUAGES: readonly Language[] = [
  { name: 'Node', marker: /^package\.json$/, source: /\.([cm]?[jt]sx?|vue|svelte)$/, testing: nodeTesting },
  {
    name: 'Python',
    marker: /^(pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|Pipfile|tox\.ini|pytest\.ini)$/,
    source: /\.pyi?$/,
    testing: pythonTesting,
  },
  {
    name: 'Rust',
    marker: /^Cargo\.toml$/,
    source: /\.rs$/,
    testing: () => ({ exec: ['cargo test', 'cargo check'], scratch: ['target'] }),
  },
  {
    name: 'Go',
    marker: /^go\.mod$/,
    source: /\.go$/,
    testing: () => ({ exec: ['go test', 'go vet'], args: ' ./...', scratch: ['.cache'] }),
  },
];
