import { describe, expect, test } from 'vitest';
import { faultyServer, listing, outcomeOf, PAY, project, READ, textOf } from './support.ts';

const RICH = {
  content: [
    { type: 'text', text: 'nul \0, lone \ud800', annotations: { priority: 1, mood: 'odd' }, future: [1] },
    { type: 'image', data: 'aGk=', mimeType: 'image/png', _meta: { a: 1 }, width: 1 },
    { type: 'resource_link', uri: 'file:///a', name: 'a' },
  ],
  structuredContent: { big: 2 ** 60, huge: 1.79e308, deep: JSON.parse('['.repeat(150) + ']'.repeat(150)) },
  unheardOf: { at: 'all' },
  _meta: { 'example.test/trace': 't' },
};

describe.for([false, true])('for a host on the newer revision: %s', (modern) => {
  test('results and errors pass whole from servers of both revisions, on stdio and HTTP', async () => {
    const web = faultyServer(undefined, 'http');
    const { url } = await web.listen();
    const servers = { a: faultyServer(), b: faultyServer(undefined, 'stdio'), c: web, d: web };
    const where = { a: {}, b: {}, c: { url, protocol: '2025-11-25' }, d: { url } };
    const names = ['a', 'b', 'c', 'd'] as const;
    const entries = names.map((name) => [
      name,
      servers[name].entry({ prefix: `${name}_`, auto: 'pay', ...where[name] }),
    ]);
    const host = await (await project(Object.fromEntries(entries))).connect({ modern });
    expect(host.client.getProtocolEra()).toBe(modern ? 'modern' : 'legacy');
    await expect.poll(host.names).toHaveLength(9);
    const eras = [];
    for (const name of names) {
      servers[name].write('rich', RICH);
      const pay = () => host.raw('tools/call', { name: `${name}_pay`, arguments: { resultFrom: 'rich' } });
      expect(await pay()).toMatchObject(RICH);
      expect(await pay()).toMatchObject({ ...RICH, content: [...RICH.content, { type: 'text' }] });
      const error = { code: -32050, message: 'no funds', data: { short: 5 } };
      await expect(host.call(`${name}_read`, { error })).rejects.toMatchObject(error);
      eras.push(servers[name].calls().at(-1).era);
    }
    expect(eras).toEqual(['legacy', 'modern', 'legacy', 'modern']);
  });

  test('schemas of every common kind load, and a broken one costs only its tool', async () => {
    const input = (name: string, schema: object) =>
      listing(`read_${name}`, { inputSchema: { type: 'object', ...schema }, novel: 1 });
    const draft7 = { $schema: 'http://json-schema.org/draft-07/schema#' };
    const good = [
      [input('draft7', { ...draft7, properties: { v: { items: [{ type: 'string' }] } } }), ['a'], [1]],
      [
        input('2020', {
          $schema: 'https://json-schema.org/draft/2020-12/schema',
          properties: { v: { prefixItems: [{ type: 'string' }] } },
        }),
        ['a'],
        [1],
      ],
      [input('root', { properties: { v: { $ref: '#' } } }), { v: { v: {} } }, { v: { v: 1 } }],
      [
        input('defs', {
          properties: { v: { $ref: '#/$defs/n' } },
          $defs: { n: { type: 'array', items: { $ref: '#/$defs/n' } } },
        }),
        [[[]]],
        [[1]],
      ],
      [input('format', { properties: { v: { type: 'string', format: 'ticket' }, w: { format: 'uri' } } }), 'x', 1],
      [input('bound', { properties: { v: { type: 'number', maximum: 1.79e308, minimum: 0 } } }), 1, -1],
      [input('pattern', { properties: { v: { pattern: '^[a-z\\_\\:]+$' } } }), 'a_b', 'A'],
    ] as const;
    const broken = [listing('read_shapeless', { inputSchema: 'any' })];
    const server = faultyServer([...broken, ...good.map(([tool]) => tool)], modern ? 'stdio' : 'legacy');
    const host = await (await project({ server: server.entry() })).connect({ modern });
    await expect
      .poll(async () => (await host.raw('tools/list')).tools.slice(0, -1))
      .toEqual(good.map(([tool]) => tool));
    for (const [{ name }, fits, misfits] of good) {
      expect(textOf(await host.call(name, { v: fits, w: 'not a uri' }))).toBe(`did ${name}`);
      expect(outcomeOf(await host.call(name, { v: misfits })).reason).toBe('invalid_arguments');
    }
    for (const { name } of broken) expect(outcomeOf(await host.call(name)).status).toBe('denied');
    expect(server.calls()).toHaveLength(good.length);
  });
});

test('a result too large to record still reaches the host, and its change is not repeated', async () => {
  const bank = faultyServer();
  const host = await (await project({ bank: bank.entry({ auto: 'pay' }) })).connect();
  const bytes = 17 * 1024 * 1024;
  expect(textOf(await host.call('pay', { bytes })).length).toBe(bytes);
  expect(textOf(await host.call('pay', { bytes }))).toMatch(/was carried out.*16 MiB/);
  expect(bank.calls()).toHaveLength(1);
});

test('an older host gets a result that is not an object in the form that its list promised, also by resuming', async () => {
  const bank = faultyServer([READ, { ...PAY, outputSchema: { type: 'array' } }], 'stdio');
  bank.write('list', { content: [], structuredContent: [1, 2] });
  const { connect, approve } = await project({ bank: bank.entry() });
  const host = await connect();
  await expect.poll(host.names).toContain('pay');
  const { id } = outcomeOf(await host.call('pay', { resultFrom: 'list' }));
  await approve(id);
  expect((await host.resume(id)).structuredContent).toEqual({ result: [1, 2] });
  expect((await host.call('pay', { resultFrom: 'list' })).structuredContent).toEqual({ result: [1, 2] });
});

test('an HTTP server gets the configured headers, and those that its schema asks for', async () => {
  const properties = { region: { type: 'string', 'x-mcp-header': 'Region' } };
  const web = faultyServer([listing('read', { inputSchema: { type: 'object', properties } })], 'http');
  const headers = { Authorization: 'Bearer ${TOKEN}', Team: '${TEAM:-none}' };
  const { connect } = await project({ web: web.entry({ url: (await web.listen()).url, headers }) });
  await (await connect({ env: { TOKEN: 'a"b' } })).call('read', { region: 'eu' });
  expect(web.calls()[0].headers).toMatchObject({ authorization: 'Bearer a"b', team: 'none', 'mcp-param-region': 'eu' });
});
