import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { repository, start } from '../support/process.ts';
import { FRAMEWORKS } from './apps/shared.mjs';

const node = (...args: string[]) => start(process.execPath, args, { cwd: repository }).done;

test('wrapped tools keep their types', async () => {
  const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node'.split(' ');
  expect(await node('node_modules/typescript/bin/tsc', ...flags, 'test/frameworks/types.ts')).toMatchObject({
    code: 0,
    stdout: '',
  });
});

test('no framework is loaded but by its own subpath', async () => {
  const hook = `export function resolve(name, context, next) {
    if (/^(ai$|@openai|@langchain)/.test(name)) throw new Error('loaded ' + name);
    return next(name, context);
  }`;
  const load = (subpaths: string[]) =>
    node(
      '--input-type=module',
      '-e',
      `(await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
       for (const name of ${JSON.stringify(subpaths)}) await import('./dist/' + name + '.js');`,
    );
  const subpaths = readdirSync(`${repository}/src/api`).map((file) => file.replace(/\.ts$/, ''));
  expect(await load(subpaths.filter((name) => !FRAMEWORKS.includes(name)))).toMatchObject({ code: 0, stderr: '' });
  expect((await load(['ai-sdk'])).stderr).toContain('loaded ai');
});

test.each(FRAMEWORKS)('the %s example pays once, though it is resumed twice', async (framework) => {
  const { code, stdout, stderr } = await node(`examples/frameworks/${framework}.mjs`);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/APPROVAL WAITING[^]*end of approval.*\npaying 120\n(model: Paid.\n){2}$/);
});
