import { existsSync, readdirSync } from 'node:fs';
import { defineConfig } from 'tsdown';

// Each file in src/api is a subpath of the package; each folder in src/cli with a main.ts is a command.
const subpaths = readdirSync('src/api').map((file) => [file.replace(/\.ts$/, ''), `src/api/${file}`]);
const commands = readdirSync('src/cli')
  .map((name) => [`bin/${name}`, `src/cli/${name}/main.ts`])
  .filter(([, file]) => existsSync(file));

// A command's start is mostly the loading of files, so what a quick one needs is kept in few: the first two serve a
// question to a running agent, and the first and last a look at the database.
const groups = [
  {
    name: 'basics',
    test: /src.(core.(errors|json|text)|disk.index|cli.shared.(flags|program|table))\.ts$/,
    priority: 1,
  },
  { name: 'asking', test: /src.(transport.(?!nats).+|cli.ask.(format|progress|question|session))(?<!\.d)\.ts$/ },
  {
    name: 'records',
    test: /src.(core.(?!simple-yaml).+|store.(?!postgres).+|runtime.approval|operator.(?!approver|audit.recheck).+)(?<!\.d)\.ts$/,
  },
];

// Importing one of Node's modules evaluates all its lazy exports, which loads streams and more, used or not.
const lazyBuiltins = {
  name: 'lazy-builtins',
  renderChunk: (code, { fileName }) =>
    fileName.endsWith('.js')
      ? code.replace(
          /^import (\{.*\}) from ("node:[\w/]+");$/gm,
          (_, names, module) => `const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${module});`,
        )
      : null,
};

export default defineConfig({
  entry: Object.fromEntries([...subpaths, ...commands]),
  platform: 'node',
  target: 'node20',
  fixedExtension: false,
  dts: { entry: ['src/api/*.ts'] },
  logLevel: 'warn',
  plugins: [lazyBuiltins],
  outputOptions: { chunkFileNames: 'chunks/[name]-[hash].js', codeSplitting: { groups } },
});
