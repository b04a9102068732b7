// Looks at a project, to grant an agent what work on it needs. It reads files and runs none of the project's programs.
import { existsSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { escapeGlob, prefixWords } from '../permissions/index.ts';
import type { Project } from '../project/index.ts';
import { projectFiles, toolchainsFor } from '../tools/index.ts';
import { LANGUAGES, type Language } from './languages.ts';

export interface Survey {
  readonly languages: readonly string[];
  /** The command that runs each language's tests. */
  readonly tests: readonly string[];
  /** Globs of the documents. */
  readonly documents: readonly string[];
  readonly read: readonly string[];
  readonly write: readonly string[];
  readonly exec: readonly string[];
  readonly scratch: readonly string[];
  readonly toolchains: readonly string[];
}

/** Folders whose code is not the product or its tests. What is in `scripts` and the like is run outside any sandbox. */
const NOT_SOURCE =
  /^(\..*|scripts?|tools|ci|hack|docs?|examples?|samples?|demos?|bench(es|marks?)?|vendor|third_party|node_modules|v?env|dist|build|out|target|coverage)$/i;
const TEST_FOLDER = /^(tests?|specs?|__tests__|testdata)$/;
const CONFIG_FILE =
  /^\.|\.(config|conf)\.|rc\.|^(examples?|bench(mark)?|setup|noxfile|fabfile|tasks|build|gulpfile|gruntfile)\./i;
/** With more source files than this at the top of the project, a glob stands for them. */
const MAX_NAMED_FILES = 8;
const READING_GIT = ['git status', 'git diff', 'git log'];
/** For a project that is yet to be written. */
const UNKNOWN = {
  write: ['src/**', 'test/**'],
  exec: ['npm test', 'npx vitest run'],
  scratch: ['coverage', 'node_modules/.vite', 'node_modules/.vite-temp'],
};

const unique = (items: readonly string[]): string[] => [...new Set(items)];

function sourceGlobs(files: readonly string[], languages: readonly Language[]): string[] {
  const isSource = (file: string): boolean => languages.some(({ source }) => source.test(file));
  const folders = files.flatMap((file) => {
    const [top = '', below] = file.split('/');
    return below && !NOT_SOURCE.test(top) && (isSource(file) || top === 'src' || TEST_FOLDER.test(top)) ? [top] : [];
  });
  const loose = files.filter((file) => !file.includes('/') && isSource(file) && !CONFIG_FILE.test(file));
  const isMany = loose.length > MAX_NAMED_FILES || loose.some((file) => file.endsWith('.go'));
  return unique([
    ...folders.map((folder) => `${escapeGlob(folder)}/**`),
    ...loose.map((file) => (isMany ? `*${extname(file)}` : escapeGlob(file))),
  ]);
}

export async function surveyProject(project: Project): Promise<Survey> {
  const team = `${basename(project.agentsDir)}/`;
  const files = existsSync(project.root) ? (await projectFiles(project)).filter((file) => !file.startsWith(team)) : [];
  const marked = LANGUAGES.filter(({ marker }) => files.some((file) => marker.test(file)));
  // Only Python projects commonly have no file that says what they are.
  const isBarePython = ({ name, source }: Language): boolean =>
    name === 'Python' && files.some((file) => source.test(file));
  const languages = marked.length > 0 ? marked : LANGUAGES.filter(isBarePython);
  const testing = languages.map((language) => language.testing(project.root, files));
  const write = sourceGlobs(files, languages);
  const exec = testing.length > 0 ? testing.flatMap((one) => one.exec) : UNKNOWN.exec;
  const programs = unique(exec.flatMap((prefix) => prefixWords(prefix).slice(0, 1)));
  const has = (form: RegExp): boolean => files.some((file) => form.test(file));
  const templates = files.map((file) => basename(file)).filter((name) => /^\.env/i.test(name));
  return {
    languages: languages.map(({ name }) => name),
    tests: testing.length > 0 ? testing.map((one) => one.exec[0] + (one.args ?? '')) : UNKNOWN.exec.slice(0, 1),
    documents: [
      '**/*.md',
      ...['txt', 'rst'].filter((type) => has(new RegExp(`\\.${type}$`))).map((type) => `**/*.${type}`),
      ...(has(/^docs\//) ? ['docs/**'] : []),
    ],
    read: ['**', ...unique(templates).map((name) => `**/${escapeGlob(name)}`)],
    write: write.length > 0 ? write : UNKNOWN.write,
    exec: [...exec, ...READING_GIT],
    scratch: testing.length > 0 ? unique(testing.flatMap(({ scratch }) => scratch)) : UNKNOWN.scratch,
    toolchains: testing.length > 0 ? toolchainsFor(project, programs) : [],
  };
}
