import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { agentWith } from '../../test/support/toolbox.ts';
import { webServer } from '../../test/support/web.ts';

const agent = (...hosts: string[]) =>
  agentWith(`tools: [fetch_url]\npermissions: { network: ${JSON.stringify(hosts)} }`);

test('G1: a verdict goes by the host that the URL really names', async () => {
  const { judge } = agent('api.example.test', '*.docs.test', 'port.test:8443');
  const allowed = [
    'https://API.example.test./x',
    'http://api.example.test:81',
    'https://a.b.docs.test',
    'https://port.test:8443',
  ];
  const denied = [
    'https://api.example.test.other.test',
    'https://api.example.test@other.test',
    'https://u:p@api.example.test',
    'https://other.test/api.example.test',
    'https://docs.test',
    'https://mydocs.test',
    'https://port.test',
    'ftp://api.example.test',
    'api.example.test',
  ];
  for (const url of [...allowed, ...denied]) {
    expect((await judge('fetch_url', { url })).outcome, url).toBe(allowed.includes(url) ? 'allow' : 'deny');
  }
});

test('each redirect is checked again, and an undeclared host never hears of it', async () => {
  const other = await webServer((_, response) => response.end());
  const targets = { '/here': '/page', '/away': other.url, '/loop': '/loop' };
  const web = await webServer(({ url }, response) =>
    (url in targets ? response.writeHead(302, { location: targets[url] }) : response.writeHead(404)).end('text'),
  );
  const fetched = (path: string) => agent(web.host).call('fetch_url', { url: web.url + path });
  expect(await fetched('/here')).toMatchObject({ url: `${web.url}/page`, status: 404, text: 'text' });
  await expect(fetched('/away')).rejects.toThrow(/redirect was not followed.*outside permissions.network/);
  await expect(fetched('/loop')).rejects.toThrow('over 5 redirects');
  expect(other.requests).toEqual([]);
});

test('an endless body is cut, and can be read on', async () => {
  function* endless() {
    for (let line = 0; ; line++) yield `${String(line).padStart(1023)}\n`;
  }
  const web = await webServer((_, response) => Readable.from(endless()).pipe(response));
  const { call } = agent(web.host);
  expect(await call('fetch_url', { url: web.url })).toMatchObject({ more: 'call again with skip_bytes 32768' });
  const { text } = await call('fetch_url', { url: web.url, skip_bytes: 32768 });
  expect([text.length, parseInt(text)]).toEqual([32768, 32]);
});

test.for([
  ['text/plain; charset=ISO-8859-1', Buffer.from('caf\xe9 \x80', 'latin1'), { text: 'café €' }],
  ['text/html', Buffer.from('<meta charset="latin1">\xe9', 'latin1'), { text: '<meta charset="latin1">é' }],
  ['text/plain', Buffer.from('\ufeffé', 'utf16le'), { text: 'é' }],
  ['text/plain', Buffer.from('caf\xe9 noir', 'latin1'), { text: null, more: expect.stringContaining('declares no') }],
  ['text/plain; charset=odd', Buffer.from('a'), { text: null, more: expect.stringContaining('odd is unknown') }],
])('a body is read by the charset that it declares, and none is guessed: %#', async ([type, body, expected]) => {
  const web = await webServer((_, response) => response.writeHead(200, { 'content-type': type }).end(body));
  expect(await agent(web.host).call('fetch_url', { url: web.url })).toMatchObject(expected);
});
