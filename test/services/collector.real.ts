import { copyFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test as anyTest } from 'vitest';
import { attributesOf, CALLER, outline, OUTLINE, spansIn, tracedWorld } from '../audit/traced.ts';
import { cache } from '../models/cache.mjs';
import { install, run } from '../models/install.mjs';
import { freePort } from '../support/postgres-server.mjs';
import { start, startCommand } from '../support/process.ts';
import { findProgram } from '../support/programs.mjs';
import { scratch } from '../support/scratch.ts';

const test = anyTest.skipIf(!findProgram('go'));

const MODULES = [
  'go.opentelemetry.io/collector/otelcol@v0.165.0',
  'go.opentelemetry.io/collector/receiver/otlpreceiver@v0.165.0',
  'go.opentelemetry.io/collector/confmap/provider/envprovider@v1.71.0',
  'go.opentelemetry.io/collector/confmap/provider/fileprovider@v1.71.0',
  'github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter@v0.165.1',
];

beforeAll(() =>
  install('collector', (folder) => {
    mkdirSync(folder, { recursive: true });
    copyFileSync(join(import.meta.dirname, 'collector/main.go'), join(folder, 'main.go'));
    const go = (...args: string[]) => run('go', '-C', folder, ...args);
    // Not optimised, which builds sooner.
    return go('mod', 'init', 'collector') && go('get', ...MODULES) && go('build', '-mod=mod', '-gcflags=all=-N -l');
  }),
);

test('the OpenTelemetry Collector is waited for, and reads every span as it was meant', async () => {
  const [w, endpoint] = [await tracedWorld(), `127.0.0.1:${await freePort()}`];
  const config = {
    receivers: { otlp: { protocols: { http: { endpoint } } } },
    exporters: { file: { path: 'spans.jsonl' } },
    service: {
      telemetry: { metrics: { level: 'none' } },
      pipelines: { traces: { receivers: ['otlp'], exporters: ['file'] } },
    },
  };
  const cwd = scratch({ 'config.yaml': JSON.stringify(config) });
  const { output } = startCommand('agentrt', [
    '-db',
    w.location,
    'export',
    '-otlp',
    `http://${endpoint}`,
    '-content',
    '-follow',
  ]);
  await expect.poll(() => output.stderr).toContain('cannot be reached');
  start(join(cache, 'collector/collector'), ['--config', 'file:config.yaml'], { cwd });

  const file = join(cwd, 'spans.jsonl');
  await expect.poll(() => existsSync(file) && readFileSync(file, 'utf8').endsWith('\n')).toBe(true);
  const spans = spansIn(JSON.parse(readFileSync(file, 'utf8')));
  expect(outline(spans)).toEqual(OUTLINE);
  expect(spans[0]).toMatchObject({
    traceId: CALLER.traceId,
    kind: 3,
    startTimeUnixNano: `${Date.UTC(2026, 0, 1)}000000`,
  });
  expect(attributesOf(spans[0])).toMatchObject({ 'gen_ai.usage.input_tokens': '7', 'agentrt.cost_usd': 0 });
  expect(attributesOf(spans[4])).toMatchObject({ 'gen_ai.tool.call.result': '"private result"' });
});
