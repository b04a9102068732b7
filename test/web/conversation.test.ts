import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listConversation, verifyState } from '../../src/operator/index.ts';
import { hookedProject, hostIn } from '../hosts/project.ts';
import { onEachStore } from '../support/stores.ts';
import { world } from '../support/world.ts';
import { enter, hasChromium, SCREENS, serve } from './desk.ts';

onEachStore('a conversation', (kind) => {
  test('is the calls of one gate under one scope, in order, a page at a time', async () => {
    const w = await world(kind);
    const send = async (key, scope, name = 'one') =>
      (await w.gate({ name }).call({ key, scope, tool: 'pay', args: {} })).runId;
    const ids = [];
    for (const key of 'abcde') {
      ids.push(await send(key, 'talk'));
      await send(key, 'other');
    }
    await send('f', 'talk', 'two');
    const page = async (runId, options) => {
      const { runs, ...place } = await listConversation(w.store, runId, options);
      return { ids: runs.map(({ id }) => id), ...place };
    };
    expect(await page(ids[3], { limit: 2 })).toEqual({ ids: ids.slice(2, 4), total: 5, offset: 2, limit: 2 });
    expect((await page(ids[3], { offset: 0 })).ids).toEqual(ids);
    expect(await listConversation(w.store, await send('g', undefined))).toBeUndefined();
    expect(await verifyState(w.store)).toMatchObject({ intact: true });
  });
});

test.skipIf(!hasChromium).each(SCREENS)("a coding CLI's conversation is one timeline, on $name", async (screen) => {
  const project = await hookedProject('claude', {}, ['--hold', '0']);
  const { send, before } = hostIn(project, 'claude');
  await send({ hook_event_name: 'UserPromptSubmit', prompt: 'Fix <b>the sum</b>' }).done;
  await before('Read', { file_path: '.env' });
  await hostIn(project, 'claude', 'another').before('Read', { file_path: 'package.json' });
  await before('Bash', { command: 'git push origin main' });
  const { runId } = await project.waiting();

  const page = await enter((await serve(join(project.root, '.agentrt/runs.db'))).links[0], screen);
  await page.openRow('git push origin main');
  await page.evaluate((id) => (location.hash = `#/runs/${id}`), runId);
  await page.sees('Fix <b>the sum</b>');
  expect(await page.getByRole('list', { name: 'Conversation' }).locator('h2').allInnerTexts()).toEqual([
    'Prompt',
    expect.stringMatching(/^read_file.*\.env/s),
    expect.stringMatching(/^run_command.*git push origin main/s),
  ]);
  await page.looksRight();
  await before('Write', { file_path: 'notes.md', content: '' });
  await page.sees('notes.md');
  await page.getByRole('link', { name: 'Call 2' }).click();
  await page.locator('.step.target', { hasText: 'Denied' }).waitFor();
});
