// A database with calls that wait, `agentrt web` on it, and pages in real Chromium.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import axeCore from 'axe-core';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { afterAll, expect, onTestFinished } from 'vitest';
import { chromiumPath, launchChromium, startWeb } from '../../scripts/browser.mjs';
import * as agentrt from '../../src/api/index.ts';
import { command } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { newLocation, open } from '../support/stores.ts';

export const hasChromium = chromiumPath !== undefined || Boolean(process.env.CI);
if (!hasChromium) console.warn('Chromium is not installed, so the tests of the web inbox are skipped.');

export const SCREENS = [
  { name: 'a desk', viewport: { width: 1280, height: 800 } },
  { name: 'a phone', viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true },
];

let browser;
afterAll(async () => (await browser)?.close());

/** A browser of its own, with a virtual authenticator. Any error in the page, or request elsewhere, fails the test. */
export async function newPage({ name, ...options } = SCREENS[0]) {
  const context = await (await (browser ??= launchChromium())).newContext(options);
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on(
    'request',
    (request) => /localhost$|^127\.0\.0\.1$/.test(new URL(request.url()).hostname) || faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  const cdp = await context.newCDPSession(page);
  await cdp.send('WebAuthn.enable');
  const abilities = { hasResidentKey: true, hasUserVerification: true, isUserVerified: true };
  const { authenticatorId } = await cdp.send('WebAuthn.addVirtualAuthenticator', {
    options: { protocol: 'ctap2', transport: 'internal', ...abilities },
  });
  let touches = 0;
  cdp.on('WebAuthn.credentialAsserted', () => touches++);
  const button = (label) => page.getByRole('button', { name: label, exact: typeof label === 'string' });
  const visible = (locator) => locator.filter({ visible: true });
  return Object.assign(page, {
    touches: () => touches,
    setVerified: (isUserVerified) => cdp.send('WebAuthn.setUserVerified', { authenticatorId, isUserVerified }),
    button,
    /** The last, which is in the dialog or the open approval if there is one. */
    press: (label) => button(label).last().click(),
    sees: (text) => visible(page.getByText(text)).first().waitFor(),
    misses: (text) => visible(page.getByText(text)).first().waitFor({ state: 'hidden' }),
    tab: (label) => page.getByRole('navigation').getByRole('link', { name: label }).click(),
    rows: () => page.locator('.row .headline').allInnerTexts(),
    async openRow(text) {
      if (!(await page.locator('.list').isVisible())) await page.tab('Inbox');
      await page.locator('.row > a', { hasText: text }).click();
      await page.locator('.approval h2', { hasText: text }).waitFor();
    },
    /** It passes axe in light and in dark, and nothing sticks out sideways. */
    async looksRight() {
      if (await page.evaluate(() => !window.axe)) await page.evaluate(axeCore.source);
      for (const colorScheme of ['dark', 'light']) {
        await page.emulateMedia({ colorScheme });
        const { violations } = await page.evaluate(
          (only) => axe.run(only ? { runOnly: 'color-contrast' } : {}),
          colorScheme === 'dark',
        );
        expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(' ')}`)).toEqual([]);
      }
      const tooWide = await page.evaluate(() =>
        [...document.querySelectorAll('html, main, .top, .rows, .approval-body, .dialog-body')]
          .filter((part) => part.scrollWidth > part.clientWidth + 1)
          .map((part) => part.className || part.tagName),
      );
      expect(tooWide).toEqual([]);
    },
  });
}

/** Stopped when the test ends. */
export async function serve(db, flags = []) {
  const web = await startWeb(db, flags, { cwd: scratch(), env: { USER: 'tester' } });
  onTestFinished(() => web.stop('SIGKILL'));
  return web;
}

export async function enter(link, screen) {
  const page = await newPage(screen);
  await page.goto(link);
  await page.getByRole('navigation').waitFor();
  return page;
}

const REFUND = {
  type: 'object',
  properties: {
    order: { type: 'string' },
    usd: { type: 'number', description: 'How much', maximum: 4000 },
    via: { enum: ['card', 'bank'] },
    urgent: { type: 'boolean' },
  },
  required: ['order', 'usd'],
};

/** With `named` there is an approvers file, with nobody in it yet, and a refund over 500 needs two people. */
export async function desk({ named = false, kind = 'sqlite', flags = [] } = {}) {
  const db = await newLocation(kind);
  const store = await open(db);
  const approvers = named ? join(scratch(), 'approvers.yaml') : undefined;
  if (named) writeFileSync(approvers, 'version: 1\n');
  const effects = [];
  const tool = (name, more = {}) =>
    agentrt.defineTool({
      name,
      description: name,
      input: { type: 'object' },
      effect: 'remote_mutation',
      execute: (args) => (effects.push(args), 'done'),
      ...more,
    });
  const tools = [
    tool('refund', { input: REFUND }),
    tool('write'),
    tool('run'),
    tool('wire', { execute: () => Promise.reject(new agentrt.UnknownOutcomeError('the line dropped')) }),
  ];
  function policy({ tool: { name }, args }) {
    if (name === 'wire') return { outcome: 'allow' };
    const waits = { outcome: 'require_approval', reason: 'every change waits' };
    if (name === 'refund')
      return {
        ...waits,
        ...(named && args.usd > 500 && { quorum: { count: 2, ...(args.usd > 1000 && { role: 'finance' }) } }),
      };
    if (name === 'run') return { ...waits, kind: 'command', presentation: { summary: `run ${args.argv.join(' ')}` } };
    const diff = createTwoFilesPatch(`a/${args.path}`, `b/${args.path}`, 'old\n', args.content, undefined, undefined, {
      headerOptions: FILE_HEADERS_ONLY,
    });
    return { ...waits, kind: 'file_change', presentation: { summary: `replace ${args.path}`, diff } };
  }
  const caps = [{ tool: 'refund', sum: 'usd', max: 5000, per: '24h' }];
  const gate = agentrt.createGate({ store, name: 'shop', tools, policy, caps, approvers });
  const start = (more = []) => serve(db, [...(named ? ['-approvers', approvers] : []), ...flags, ...more]);
  let count = 0;
  return {
    ...{ db, store, approvers, effects, start },
    web: await start(),
    agentrt: (...args) => command('agentrt', ['-db', db, ...args]),
    /** `again` sends the same call, and gives its outcome. */
    async send(name, args) {
      const call = { key: `k${++count}`, tool: name, args };
      return { ...(await gate.call(call)), again: (more) => gate.call({ ...call, ...more }) };
    },
  };
}

/** Makes a passkey, runs the command that the page shows, and signs in. */
export async function enrol(page, name, approvers) {
  await page.press('Enrol a passkey');
  await page.getByLabel('Your name').fill(name);
  await page.press('Make the passkey');
  const [, ...words] = (await page.locator('dialog pre').first().innerText()).split(' ');
  await page.press('It is added: sign in');
  await page.sees('not in the approvers file yet');
  expect(await command('agentrt', [...words, '-approvers', approvers, '--role', 'lead'])).toMatchObject({ code: 0 });
  await page.press('It is added: sign in');
  await page.getByRole('link', { name: `Account of ${name}` }).waitFor();
}
