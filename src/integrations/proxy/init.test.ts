import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../../../test/support/scratch.ts';
import { endpointsIn } from './init.ts';

function read(text: string) {
  const project = scratch();
  const file = join(project, '.vscode/mcp.json');
  mkdirSync(join(project, '.vscode'));
  writeFileSync(file, text);
  const endpoints = endpointsIn(file, (line) => expect.fail(line));
  for (const { folder } of endpoints) expect(folder).toBe(project);
  return { project, targets: Object.fromEntries(endpoints.map(({ name, target }) => [name, target])) };
}

test('comments and trailing commas in settings are passed over, and a server that is commented out stays out', () => {
  const { targets } = read(`// mine: "quoted
{
	"servers": {
		// "old": { "command": "old" },
		/* "older": {
		  "command": "older" }, */
		"web": { "url": "https://example.com/*/a", "headers": { "X": "a \\" // b */" }, }, // see: this
	},
}`);
  expect(targets).toEqual({ web: { url: 'https://example.com/*/a', headers: { X: 'a " // b */' } } });
});

test("an editor's variables become ours, and are not passed to the server as they stand", () => {
  const args = ['${workspaceFolder}/a', '${userHome}', '${env:TOKEN}', '${input:api-key}', '${env:-default}'];
  const { project, targets } = read(JSON.stringify({ servers: { a: { command: 'a', args } } }));
  expect(targets['a']).toMatchObject({
    args: [`${project}/a`, '${HOME}', '${TOKEN}', '${api_key}', '${env:-default}'],
  });
});

test.for(['serverUrl', 'httpUrl'])('%s is taken for url', (key) => {
  const { targets } = read(JSON.stringify({ mcpServers: { a: { [key]: 'https://example.com' } } }));
  expect(targets).toEqual({ a: { url: 'https://example.com', headers: {} } });
});
