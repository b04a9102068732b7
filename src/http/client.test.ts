import { Agent, fetch } from 'undici';
import timers from 'undici/lib/util/timers.js';
import { expect, test, vi } from 'vitest';
import { httpProxy } from '../../test/support/http-proxy.ts';
import { webServer } from '../../test/support/web.ts';
import { proxySettings } from './proxies.ts';

/** A new client, which has only these settings. */
async function clientWith(env: Record<string, string>) {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  vi.resetModules();
  return (await import('./client.ts')).httpFetch;
}

test.each([
  [{ NO_PROXY: '' }, true],
  [{ no_proxy: '', http_proxy: '' }, true],
  [{}, false],
  [{ NO_PROXY: 'intranet.example' }, false],
  [{ NO_PROXY: '*' }, false],
])('with HTTP_PROXY and %j, loopback is reached through the proxy: %s', async (env, isProxied) => {
  const [proxy, site] = [await httpProxy(), await webServer((_, response) => response.end('hello'))];
  const httpFetch = await clientWith({ HTTP_PROXY: proxy.host, ...env });
  expect(await (await httpFetch(`${site.url}/a?b`)).text()).toBe('hello');
  expect(proxy.seen).toEqual(isProxied ? [`GET ${site.url}/a?b`] : []);
});

test("a proxy's login is sent to it", async () => {
  const [proxy, site] = [await httpProxy(), await webServer((_, response) => response.end())];
  const httpFetch = await clientWith({ http_proxy: `http://me:p%40ss@${proxy.host}`, no_proxy: '' });
  await httpFetch(site.url);
  expect(proxy.logins).toEqual([`Basic ${btoa('me:p@ss')}`]);
});

test('the settings are read in either case, and a wrong one is named but not quoted', () => {
  expect(
    proxySettings({ http_proxy: 'a:1', HTTP_PROXY: 'b:2', HTTPS_PROXY: 'socks5h://c:3', no_proxy: '', NO_PROXY: 'd' }),
  ).toEqual({
    httpProxy: 'http://a:1/',
    httpsProxy: 'socks5://c:3',
    noProxy: expect.stringMatching(/^localhost,.*,d$/),
  });
  for (const HTTPS_PROXY of ['ftp://me:secret@a', 'http://me:secret@a:port']) {
    expect(() => proxySettings({ HTTPS_PROXY })).toThrow(/^HTTPS_PROXY must be an http/);
    expect(() => proxySettings({ HTTPS_PROXY })).not.toThrow('secret');
  }
});

test.each(['direct', 'through a proxy'])('a server that is silent for an hour is waited for, %s', async (route) => {
  const waiting = [];
  const site = await webServer((_, response) => waiting.push(response));
  const httpFetch = await clientWith(route === 'direct' ? {} : { HTTP_PROXY: (await httpProxy()).url, NO_PROXY: '' });
  // The first tick starts the client's timers.
  const passAnHour = () => [timers.tick(0), timers.tick(3_600_000)];
  const ours = httpFetch(site.url);
  const usual = fetch(site.url, { dispatcher: new Agent() }).catch((error) => error.cause.code);
  await expect.poll(() => waiting.length).toBe(2);
  passAnHour();
  expect(await usual).toBe('UND_ERR_HEADERS_TIMEOUT');

  for (const response of waiting) response.write('late, ');
  const text = (await ours).text();
  passAnHour();
  await new Promise(setImmediate);
  for (const response of waiting) response.end('but whole');
  expect(await text).toBe('late, but whole');
});
