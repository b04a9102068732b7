import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import { withPayload } from '../core/index.ts';
import { jsonlObserver, textObserver } from './trace.ts';

const event = (payloadJson: string) =>
  withPayload({ seq: 1, runId: 'r', stepId: '', at: '2026-01-01T00:00:00.250Z', type: 't', payloadJson, hash: 'h' });

test('JSONL passes a payload through as recorded, on one line', () => {
  const lines = [];
  const observer = jsonlObserver({ write: (line) => lines.push(line) });
  for (const payload of ['{"a":"<&>","n":1.0}', '', '{\n}']) observer(event(payload));
  const head = '{"seq":1,"run_id":"r","step_id":"","at":"2026-01-01T00:00:00.250000000Z","type":"t","payload":';
  expect(lines).toEqual([`${head}{"a":"<&>","n":1.0}}\n`, `${head}{}}\n`, `${head}{ }}\n`]);
  expect(observer.error()).toBeUndefined();
});

test('an observer keeps its first write error instead of throwing', async () => {
  const full = new Error('disk full');
  const observer = textObserver(new Writable({ write: (_chunk, _encoding, done) => done(full) }));
  observer(event('{}'));
  observer(event('{}'));
  await expect.poll(observer.error).toBe(full);
});
