import { expect, test } from 'vitest';
import { manifestOfConfig } from '../../src/integrations/proxy/index.ts';
import { entryFor } from '../../src/integrations/proxy/passed.ts';
import { parseConfig } from '../../src/mcp/index.ts';
import { listRuns } from '../../src/operator/index.ts';
import { verifyManifest } from '../../src/permissions/index.ts';
import { project, referenceServer } from './support.ts';

const DOCUMENT = 'demo://resource/static/document/features.md';

test.for([false, true])(
  'a host (newer: %s) gets the resources and prompts that the config names, and no others',
  async (modern) => {
    const everything = {
      command: process.execPath,
      args: [referenceServer('everything'), 'stdio'],
      protocol: '2025-11-25',
      prefix: 'all_',
      resources: [DOCUMENT, 'demo://resource/dynamic/text/*'],
      prompts: 'args-prompt',
    };
    const { connect, store } = await project({ everything });
    const { client } = await connect({ modern });
    const read = (uri: string) => client.readResource({ uri });
    expect((await read(DOCUMENT)).contents[0].text).toContain('Features');
    expect((await client.listResources()).resources).toMatchObject([{ uri: DOCUMENT }]);
    expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
      { uriTemplate: 'demo://resource/dynamic/text/{resourceId}' },
    ]);
    expect((await client.listPrompts()).prompts).toMatchObject([{ name: 'all_args-prompt' }]);
    expect((await read('demo://resource/dynamic/text/1')).contents).toHaveLength(1);
    expect(JSON.stringify(await client.getPrompt({ name: 'all_args-prompt', arguments: { city: 'Oslo' } }))).toContain(
      'Oslo',
    );
    await expect(read('demo://resource/dynamic/text/../blob/1')).rejects.toThrow('denied');
    await expect(client.getPrompt({ name: 'all_simple-prompt' })).rejects.toThrow('denied');
    const statuses = (await listRuns(store)).runs.map(({ status }) => status);
    expect(statuses).toEqual(['FAILED', 'FAILED', 'COMPLETED', 'COMPLETED', 'COMPLETED']);
  },
);

test.for(['../a', '%2e%2E/a', '%252e%252e%252fa', 'a/..\\..\\b', '.\t./a', '%%32e%%32e/a', '..', '..?a'])(
  'a prefix does not let %j out of its folder',
  (rest) => {
    expect(entryFor(['file:///docs/*'], `file:///docs/${rest}`)).toBeUndefined();
    expect(entryFor(['file:///docs/*'], 'file:///docs/a%20b..c/d.md')).toBeDefined();
  },
);

test.for([
  [{}, { resources: true }, true],
  [{}, { prompts: 'a' }, true],
  [{}, { oauth: true }, true],
  [{ oauth: { scopes: 'read' } }, { oauth: { scopes: 'read write' } }, true],
  [{ resources: 'file:///docs/*' }, { resources: 'file:///*' }, true],
  [{ resources: 'file:///docs/*' }, { resources: 'file:///docs/../a' }, true],
  [{ resources: 'file:///*' }, { resources: 'file:///docs/**' }, false],
  [{ prompts: true }, { prompts: ['a'] }, false],
  [{}, { oauth: false, resources: false }, false],
])('from %j to %j widens the manifest: %s', ([before, now, widens]) => {
  const manifestOf = (more: object) =>
    manifestOfConfig(
      parseConfig(JSON.stringify({ version: 1, servers: { a: { url: 'https://example.com', ...more } } }), 'p.yaml'),
    );
  const { findings } = verifyManifest(manifestOf(now), manifestOf(before));
  expect(findings.some(({ code }) => code === 'agent.delegation.widened')).toBe(widens);
});
