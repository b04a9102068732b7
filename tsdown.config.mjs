import { existsSync, readdirSync, readFileSync } from 'node:fs';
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
    test: /src.(core.(errors|json|signals|text)|disk.+|project.+|cli.shared.(flags|help|program|table))\.ts$/,
    priority: 1,
  },
  {
    name: 'asking',
    test: /src.(transport.(?!nats).+|cli.ask.(format|progress|question|invocation))(?<!\.d)\.ts$/,
  },
  {
    name: 'records',
    test: /src.(core.+|store.(?!postgres).+|operator.(approvals|format|ids|pause|views))(?<!\.d)\.ts$/,
  },
];

const PAGE_LIBRARIES = ['preact', 'uqr'];
const styleSheet = {
  name: 'style-sheet',
  generateBundle() {
    const parts = ['base', 'parts', 'inbox', 'runs', 'overview'].map((name) =>
      readFileSync(`src/page/styles/${name}.css`, 'utf8'),
    );
    this.emitFile({ type: 'asset', fileName: 'page.css', source: parts.join('\n') });
  },
};

const HOOK_LIBRARIES = ['canonicalize', 'diff', 'unbash'];

// Node reads a source several times sooner if it is all ASCII.
const asciiOnly = {
  name: 'ascii-only',
  generateBundle(_, files) {
    const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    for (const file of Object.values(files)) if (file.code) file.code = file.code.replace(/[\x80-\uffff]/g, escape);
  },
};

const common = { platform: 'node', target: 'node20', fixedExtension: false, logLevel: 'warn' };

export default defineConfig([
  {
    ...common,
    entry: Object.fromEntries(subpaths),
    dts: { entry: ['src/api/*.ts'] },
    outputOptions: { chunkFileNames: 'chunks/[name]-[hash].js' },
  },
  // The commands are CommonJS, because starting Node's loader of ES modules would add a fifth to a quick one's time.
  {
    ...common,
    entry: Object.fromEntries(commands),
    format: 'cjs',
    dts: false,
    checks: { legacyCjs: false },
    // It cannot be required, so the commands carry a copy, with its licence.
    deps: { alwaysBundle: ['canonicalize'], onlyBundle: ['canonicalize'] },
    copy: [{ from: 'node_modules/canonicalize/LICENSE', to: 'dist/bin/chunks', rename: 'canonicalize.LICENSE' }],
    outputOptions: { chunkFileNames: 'bin/chunks/[name]-[hash].cjs', codeSplitting: { groups } },
  },
  // A coding CLI starts the hook for every call. Built by itself, it holds only the code that it uses.
  {
    ...common,
    entry: { 'bin/hook/program': 'src/cli/agentrt-hook/program.ts' },
    format: 'cjs',
    dts: false,
    checks: { legacyCjs: false },
    minify: { compress: false, mangle: false },
    plugins: [asciiOnly],
    deps: { alwaysBundle: HOOK_LIBRARIES, onlyBundle: HOOK_LIBRARIES },
    copy: HOOK_LIBRARIES.map((name) => ({
      from: `node_modules/${name}/LICENSE`,
      to: 'dist/bin/hook',
      rename: `${name}.LICENSE`,
    })),
    outputOptions: { chunkFileNames: 'bin/hook/[name]-[hash].cjs', dynamicImportInCjs: false },
  },
  // The page of `agentrt web` is one script and one style sheet, with the licences of the libraries in it.
  {
    entry: { page: 'src/page/main.tsx' },
    outDir: 'dist/page',
    platform: 'browser',
    target: 'es2023',
    tsconfig: 'src/page/tsconfig.json',
    logLevel: 'warn',
    dts: false,
    minify: true,
    deps: { onlyBundle: PAGE_LIBRARIES },
    plugins: [styleSheet],
    copy: [
      { from: 'src/page/static/*', to: 'dist/page' },
      ...PAGE_LIBRARIES.map((name) => ({
        from: `node_modules/${name}/LICENSE`,
        to: 'dist/page',
        rename: `${name}.LICENSE`,
      })),
    ],
  },
]);
