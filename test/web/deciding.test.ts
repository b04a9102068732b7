import { describe, expect, test } from 'vitest';
import { getRun } from '../../src/api/view.ts';
import { desk, enrol, enter, hasChromium, newPage, SCREENS } from './desk.ts';

const LONG = `${'a line\n'.repeat(400)}the hidden end\n`;

describe.skipIf(!hasChromium).each(SCREENS)('deciding, on $name', (screen) => {
  test('one call at a time: approve, reject with a note, amend, allow for a while', async () => {
    const d = await desk();
    const page = await enter(d.web.links[0], screen);
    await page.sees('Nothing waits for you');
    await page.looksRight();
    const calls = [];
    for (const usd of [10, 20, 30, 40]) calls.push(await d.send('refund', { order: `A-${usd}`, usd }));

    await page.openRow('usd=10');
    await page.sees('0 of 5,000 is used, and this adds 10');
    const waiting = calls[0].again({ waitMs: 60_000 });
    await page.press('Approve');
    expect((await waiting).status).toBe('done');

    // Each decision opens the next.
    await page.sees('10 of 5,000 is used, and this adds 20');
    await page.press('Reject…');
    await page.getByLabel('A note for the agent').fill('Ask for a photo first');
    await page.looksRight();
    await page.press('Reject');
    await page.sees('this adds 30');
    expect(JSON.stringify(await calls[1].again())).toContain('Ask for a photo first');

    await page.press('Amend…');
    await page.getByLabel('How much').fill('9999');
    await page.press('Approve as amended');
    await page.sees('must be at most 4000');
    await page.getByLabel('How much').fill('12.5');
    await page.getByLabel('via').selectOption('bank');
    await page.getByLabel('urgent').selectOption('true');
    await page.looksRight();
    await page.press('Approve as amended');
    await page.sees('this adds 40');
    await calls[2].again();

    await page.press('Allow for a while…');
    await page.getByLabel('Another rule').fill('usx: {max: 50}');
    await page.sees('did you mean usd?');
    await page.getByLabel('Another rule').fill('usd: {max: 50}');
    await page.sees('when usd is at most 50');
    await page.looksRight();
    await page.press('Approve, and allow these');
    await page.sees('Nothing waits for you');
    await page.sees('1 call is approved, and nothing is running to carry it out');
    await calls[3].again();
    await d.send('refund', { order: 'B', usd: 50 });
    expect(d.effects).toEqual([
      { order: 'A-10', usd: 10 },
      { order: 'A-30', usd: 12.5, via: 'bank', urgent: true },
      { order: 'A-40', usd: 40 },
      { order: 'B', usd: 50 },
    ]);
  });

  test('what was cut cannot be approved unseen, and text stays text', async () => {
    const d = await desk();
    await d.send('write', { path: 'long.txt', content: LONG });
    await d.send('refund', { order: `<img src=x onerror=alert(1)>\u202e${'w'.repeat(200)}`, usd: 1 });
    const page = await enter(d.web.links[0], screen);
    await page.openRow('long.txt');
    await page.button('Show all to approve').waitFor();
    expect(await page.locator('.actions button').allInnerTexts()).toHaveLength(2);
    expect(await page.getByText('the hidden end').count()).toBe(0);
    await page.press('Show all to approve');
    await page.sees('the hidden end');
    await page.press('Approve');

    await page.sees('this adds 1');
    expect(await page.locator('.fields').innerText()).toContain('<img src=x onerror=alert(1)>\\u202ewww');
    await page.looksRight();
  });

  test('thirty mixed approvals are cleared in under ten actions, the batch with one touch', async () => {
    const d = await desk({ named: true });
    const calls = [];
    for (let n = 0; n < 9; n++) {
      calls.push(
        await d.send('refund', { order: `A-${n}`, usd: n + 1 }),
        await d.send('run', { argv: ['make', `part ${n}`] }),
      );
      calls.push(await d.send('write', { path: `notes/${n}.md`, content: 'new\n' }));
    }
    calls.push(await d.send('write', { path: 'long.txt', content: LONG }));
    const doubts = [await d.send('wire', { to: 'ann' }), await d.send('wire', { to: 'bob' })];
    const page = await newPage(screen);
    await page.goto(d.web.origin);
    await page.sees('Sign in to the inbox');
    await page.looksRight();
    await enrol(page, 'ann', d.approvers);
    await page.sees('May already have happened · 2');
    expect((await page.rows())[0]).toContain('was cut off');
    await page.looksRight();

    const before = page.touches();
    await page.evaluate(() => {
      window.clicks = 0;
      addEventListener('pointerdown', () => window.clicks++);
    });
    await page.getByLabel('Select all').click();
    await page.press('Review 28 selected…');
    await page.button('Approve 27 calls').waitFor();
    await page.press(/^Show all \d+ lines/);
    await page.press('Approve 28 calls');
    await page.sees('Approved 28 calls');
    await page.locator('.row', { hasText: 'to=ann' }).getByRole('button', { name: 'It happened' }).click();
    await page.locator('.row', { hasText: 'to=bob' }).getByRole('button', { name: 'It did not' }).click();
    await page.sees('Nothing waits for you');
    expect([await page.evaluate(() => window.clicks), page.touches() - before]).toEqual([6, 3]);

    for (const call of calls) expect((await call.again()).status).toBe('done');
    expect(await Promise.all(doubts.map(async ({ runId }) => (await getRun(d.store, runId)).status))).toEqual([
      'COMPLETED',
      'FAILED',
    ]);
    expect((await d.agentrt('verify', '-state', '-approvers', d.approvers)).stdout).toContain(
      '30 valid, and 30 call(s) had their quorum',
    );
  });

  test("a quorum: a link cannot sign, and each person's page shows the other's decision", async () => {
    const d = await desk({ named: true });
    const call = await d.send('refund', { order: 'A-1', usd: 800 });
    const [ann, bob] = [await enter(d.web.links[0], screen), await newPage(screen)];
    await ann.openRow('usd=800');
    await ann.sees('Only a named approver');
    expect(await ann.button('Approve').count()).toBe(0);
    await enrol(ann, 'ann', d.approvers);
    // As from a notice: the link leads to the approval, by way of signing in.
    await bob.goto(ann.url());
    await enrol(bob, 'bob', d.approvers);
    await bob.sees('Nobody has signed yet');

    await ann.press('Approve');
    await ann.sees('It needs 1 more signature');
    await bob.sees('ann signed');
    await bob.looksRight();
    expect((await call.again()).status).toBe('pending');
    await ann.goto(bob.url());
    await ann.sees('You have signed');
    await bob.press('Approve');
    await ann.sees('Approved by ann, bob');
    await ann.sees('but nothing is running to carry it out');
    await ann.looksRight();
    expect((await call.again()).status).toBe('done');
    await ann.misses('but nothing is running');

    await d.agentrt('approvers', 'remove', 'bob', '-approvers', d.approvers);
    await bob.sees('Sign in to the inbox');
  });

  test('filters, and a server that goes away and comes back', async () => {
    const d = await desk();
    await d.send('refund', { order: 'A-1', usd: 5 });
    await d.send('run', { argv: ['git', 'push'] });
    const page = await enter(d.web.links[0], screen);
    await page.getByRole('searchbox').fill('PUSH');
    await expect.poll(page.rows).toEqual([expect.stringContaining('git push')]);
    await page.getByLabel('Tool', { exact: true }).selectOption('refund');
    await page.press('Clear the filters');
    await page.openRow('git push');

    await d.web.stop('SIGKILL');
    await page.sees('Offline');
    expect(await page.button('Approve').isDisabled()).toBe(true);
    await page.looksRight();
    await d.agentrt('reject', '-all', '-tool', 'run', '-yes', '-by', 'cy', '-note', 'not today');
    await d.start(['-listen', new URL(d.web.origin).port]);
    await page.sees('Rejected by cy');
    await page.sees('not today');
    await page.misses('Offline');
  });
});

describe.skipIf(!hasChromium)('deciding', () => {
  test('it can all be done from the keyboard', async () => {
    const d = await desk();
    const calls = [];
    for (const usd of [1, 2, 3, 4]) calls.push(await d.send('refund', { order: 'A', usd }));
    const doubt = await d.send('wire', { to: 'ann' });
    const page = await enter(d.web.links[0]);
    const type = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const onceReady = async (text, ...keys) => {
      await page.locator('.approval', { hasText: text }).locator('.actions button:enabled').first().waitFor();
      await type(...keys);
    };
    const confirm = async () => {
      await page.locator('dialog [type=submit]:enabled').waitFor();
      await type('Control+Enter');
    };

    await onceReady('to=ann', '?');
    await page.sees('Next and previous');
    await type('Escape');
    await page.misses('Next and previous');
    await type('d');
    await onceReady('usd=1', 'y');
    await onceReady('usd=2', 'n');
    await page.locator('textarea:focus').waitFor();
    await page.keyboard.type('not a grant');
    await confirm();
    await onceReady('usd=3', 'x', 'j');
    await onceReady('usd=4', 'x');
    await page.sees('Review 2 selected');
    await type('y');
    await confirm();
    await page.sees('Nothing waits for you');
    await type('2');
    await page.sees('1 to 5 of 5');
    await type('/');
    await page.keyboard.type('usd=2');
    await page.sees('1 to 1 of 1');
    await type('Enter', 'j', 'Enter');
    await page.sees('not a grant');

    for (const call of calls) await call.again();
    expect(d.effects.map(({ usd }) => usd)).toEqual([1, 3, 4]);
    expect((await getRun(d.store, doubt.runId)).reason).toBe('did_not_happen');
  });

  test('a batch warns of a cap that its calls pass together, and its selection outlasts a visit elsewhere', async () => {
    const d = await desk();
    for (const usd of [3000, 2500]) await d.send('refund', { order: 'A', usd });
    const page = await enter(d.web.links[0]);
    await page.getByLabel('Select all').click();
    await page.tab('Runs');
    await page.goBack();
    await page.press('Review 2 selected…');
    await page.sees('They add 5,500, and there is room for 5,000');
    await page.looksRight();
    await page.locator('dialog').getByRole('checkbox').last().uncheck();
    await page.misses('They do not all fit');
  });

  test('a passkey that does not verify its user decides nothing', async () => {
    const d = await desk({ named: true });
    const call = await d.send('refund', { order: 'A', usd: 1 });
    const page = await newPage();
    await page.goto(d.web.origin);
    await enrol(page, 'ann', d.approvers);
    await page.setVerified(false);
    await page.press('Approve');
    await page.sees('No passkey was used');
    expect((await call.again()).status).toBe('pending');

    // An amendment is signed for the call that it makes.
    await page.setVerified(true);
    await page.press('Amend…');
    await page.getByLabel('How much').fill('2');
    await page.press('Approve as amended');
    await page.sees('Nothing waits for you');
    await call.again();
    expect(d.effects).toEqual([{ order: 'A', usd: 2 }]);

    await d.send('refund', { order: 'B', usd: 2000 });
    await page.sees('Your signature would not count');
    expect(await page.button('Approve').count()).toBe(0);
  });
});
