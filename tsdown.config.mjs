import { existsSync, readdirSync } from 'node:fs';
import { defineConfig } from 'tsdown';

// Each file in src/api is a subpath of the package; each folder in src/cli with a main.ts is a command.
const subpaths = readdirSync('src/api').map((file) => [file.replace(/\.ts$/, ''), `src/api/${file}`]);
const commands = readdirSync('src/cli')
  .map((name) => [`bin/${name}`, `src/cli/${name}/main.ts`])
  .filter(([, file]) => existsSync(file));

export default defineConfig({
  entry: Object.fromEntries([...subpaths, ...commands]),
  platform: 'node',
  target: 'node20',
  fixedExtension: false,
  dts: { entry: ['src/api/*.ts'] },
  logLevel: 'warn',
  outputOptions: { chunkFileNames: 'chunks/[name]-[hash].js' },
});
