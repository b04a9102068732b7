import { existsSync, readdirSync } from 'node:fs';
import { defineConfig } from 'tsdown';

// Each file in src/api is a subpath of the package; each folder in src/cli with a main.ts is a command.
const subpaths = readdirSync('src/api').map((file) => [file.replace(/\.ts$/, ''), `src/api/${file}`]);
const commands = readdirSync('src/cli')
  .map((name) => [`bin/${name}`, `src/cli/${name}/main.ts`])
  .filter(([, file]) => existsSync(file));

// A command's start is mostly the loading of files, so what a question to a running agent needs is kept in two.
const groups = [
  { name: 'basics', test: /src.(core.(errors|json|text)|cli.shared.(flags|program))\.ts$/, priority: 1 },
  {
    name: 'asking',
    test: /src.(disk.index|transport.(?!nats).+|cli.ask.(format|progress|question|session))(?<!\.d)\.ts$/,
  },
];

// Importing node:fs evaluates its lazy exports, which loads streams and promises whether they are used or not.
const lazyFs = {
  name: 'lazy-fs',
  renderChunk: (code, { fileName }) =>
    fileName.endsWith('.js')
      ? code.replace(
          /^import (\{.*\}) from "node:fs";$/m,
          (_, names) => `const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule("node:fs");`,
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
  plugins: [lazyFs],
  outputOptions: { chunkFileNames: 'chunks/[name]-[hash].js', codeSplitting: { groups } },
});
