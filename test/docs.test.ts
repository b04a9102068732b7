import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { repository, start } from './support/process.ts';
import { scratch } from './support/scratch.ts';

const pages = [
  'README.md',
  'ARCHITECTURE.md',
  ...readdirSync(join(repository, 'docs'), { recursive: true }).map((name) => `docs/${name}`),
].filter((page) => page.endsWith('.md'));
const read = (page: string) => readFileSync(join(repository, page), 'utf8');

// A whole program whose console.log lines say, in a comment, what they print.
const programs = pages.flatMap((page) =>
  [...read(page).matchAll(/^```js\n(import [^]*?)^```/gm)]
    .map(([, code], index) => ({
      page,
      index,
      code,
      printed: [...code.matchAll(/^console\.log\(.*\); \/\/ (.*)$/gm)].map((match) => `${match[1]}\n`).join(''),
    }))
    .filter(({ printed }) => printed !== ''),
);

test.each(programs)('example $index of $page prints what it says', async ({ code, printed }) => {
  const cwd = scratch({ 'example.mjs': code });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(repository, join(cwd, 'node_modules/agentrt'));
  symlinkSync(join(repository, 'node_modules/zod'), join(cwd, 'node_modules/zod'));
  expect(await start(process.execPath, ['example.mjs'], { cwd }).done).toMatchObject({
    code: 0,
    stdout: printed,
    stderr: '',
  });
});

test('every link between pages leads somewhere', () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(repository, target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});
