import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { commandPath, start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';

/** A database, the consumer that works on it, and the journal of what really happened. `prefix` wraps each process. */
export function site({ db = join(scratch(), 'runs.db'), journaled = '', prefix = [] } = {}) {
  const journal = join(scratch({ journal: journaled }), 'journal');
  const text = () => readFileSync(journal, 'utf8');
  const noted = (kind: string) => text().match(new RegExp(`(?<=^${kind} ).*`, 'gm')) ?? [];
  const node = (args: string[], { env = {}, wrapper = prefix } = {}) => {
    const [program, ...rest] = [...wrapper, process.execPath, ...args];
    return start(program, rest, { env });
  };
  const agentrt = (...args: string[]) => node([commandPath('agentrt'), '-db', db, ...args]).done;
  const consumer = (first: number, last: number, options?) =>
    node([join(import.meta.dirname, 'consumer.mjs'), db, journal, String(first), String(last)], options);

  /** The newest event that was acknowledged, as `verify -head` takes it. Its hash covers all those before it. */
  const keptHead = () => {
    const heads = [...new Set(noted('event'))].map((line) => line.split(' ')).sort(([a], [b]) => a - b);
    expect(new Set(heads.map(([seq]) => seq)).size, 'two acknowledged events share a seq').toBe(heads.length);
    return heads.at(-1)?.join(':');
  };
  const verify = () => agentrt('verify', '-state', ...(keptHead() ? ['-head', keptHead()] : []));
  const repeatedEffects = () => noted('effect').length - new Set(noted('effect')).size;
  const lastJobBegun = () => Math.max(0, ...noted('effect').map((label) => parseInt(label.slice('job'.length))));

  return {
    db,
    text,
    noted,
    agentrt,
    consumer,
    verify,
    repeatedEffects,
    lastJobBegun,
    /** Finishes all work, old jobs included: each effect must have happened once, and all acknowledged be there. */
    async expectRecovery() {
      const last = lastJobBegun() + 8;
      expect(await consumer(1, last).done).toMatchObject({ code: 0, stderr: '' });
      const jobs = Array.from({ length: last }, (_, index) => index + 1);
      const labels = jobs.flatMap((job) => (job % 2 ? [`job${job}.write`, `job${job}.pay`] : [`job${job}.pay`]));
      expect(noted('effect').sort()).toEqual(labels.sort());
      expect(await verify()).toMatchObject({ code: 0, stderr: '' });
    },
  };
}

/** Exit code 1, and one line on stderr. */
export function expectOneError({ code, stderr }, pattern: RegExp) {
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^[^\n]+\n$/) });
  expect(stderr).toMatch(pattern);
}
