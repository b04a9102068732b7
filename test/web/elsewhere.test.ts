// From a push to a decision, and on to another device.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hasNtfy, startNtfy } from '../support/ntfy-server.ts';
import { scratch } from '../support/scratch.ts';
import { desk, enrol, enter, hasChromium, newPage, SCREENS } from './desk.ts';

/** A proxy that ends HTTPS, under a name that Chromium takes for loopback. Set `port` to that of the inbox. */
async function httpsProxy() {
  const folder = scratch();
  const flags =
    '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=gate.localhost -keyout key -out cert';
  execFileSync('openssl', ['req', ...flags.split(' ')], { cwd: folder, stdio: 'ignore' });
  const proxy = {};
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name)));
  const server = createServer({ key, cert }, (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const passed = request({ host: '127.0.0.1', port: proxy.port, method, path, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(passed.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(proxy, { origin: `https://gate.localhost:${server.address().port}` });
}

test.skipIf(!hasChromium || !hasNtfy)(
  'a push opens the approval on a phone, through HTTPS, and is withdrawn once that is signed',
  async () => {
    const [ntfy, proxy] = [await startNtfy(), await httpsProxy()];
    const d = await desk({ named: true, flags: ['-origin', proxy.origin, '-notify', ntfy.url] });
    proxy.port = new URL(d.web.links[0]).port;
    const call = await d.send('refund', { order: 'A-1', usd: 80 });
    await expect.poll(ntfy.showing).toHaveLength(1);

    const phone = await newPage({ ...SCREENS[1], ignoreHTTPSErrors: true });
    await phone.goto((await ntfy.showing())[0].click);
    await enrol(phone, 'ann', d.approvers);
    expect(await phone.context().cookies()).toMatchObject([{ secure: true, httpOnly: true, sameSite: 'Strict' }]);
    await phone.sees('this adds 80');
    await phone.press('Approve');
    await expect.poll(ntfy.showing).toEqual([]);
    expect((await call.again()).status).toBe('done');

    await phone.getByRole('link', { name: 'Account' }).click();
    await phone.getByRole('img', { name: 'QR code' }).waitFor();
    await phone.looksRight();
  },
);

test.skipIf(!hasChromium)('a link works once, the page makes another, and everyone can be signed out', async () => {
  const d = await desk();
  const [first, second] = [await enter(d.web.links[0].replace('localhost', '127.0.0.1')), await newPage()];
  expect(first.url()).toBe(`${d.web.origin}/#/`);
  await second.goto(d.web.links[0]);
  await second.sees('That link has been used');

  await first.getByRole('link', { name: 'Account' }).click();
  await first.press('Make a sign-in link');
  await second.goto(await first.locator('.copyable pre').innerText());
  await second.sees('Nothing waits for you');
  await first.press('Sign everyone out');
  await second.sees('Sign in to the inbox');
});
