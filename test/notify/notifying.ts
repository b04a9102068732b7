import { onTestFinished, vi } from 'vitest';
import { UnknownOutcomeError } from '../../src/api/index.ts';
import { keepNotifying, parseTargets } from '../../src/notify/index.ts';
import { Notifier } from '../../src/notify/notifier.ts';

export const ORIGIN = 'http://localhost:7788';
export const linkTo = ({ runId, approval }, origin = ORIGIN) => `${origin}/#/approvals/${runId}/${approval.id}`;

export function targetsOf(texts: string[], env = {}, approvers?: string) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return parseTargets(texts, { approvers, secretIn: (name) => env[name] });
}

/** Notifies in this process for an office, until the test ends or it is stopped. */
export async function notifying(o, texts: string[], env = {}, more = {}) {
  const [stopper, reports] = [new AbortController(), []];
  const targets = await targetsOf(texts, env, o.file);
  const report = (text) => reports.push(text);
  const done = keepNotifying(o.store, { targets, origin: ORIGIN, signal: stopper.signal, report, ...more });
  const stop = () => (stopper.abort(), done);
  onTestFinished(stop);
  return { reports, stop };
}

/** Passes, and moves the clock on, until nothing more is due. */
export async function settle(notifier: Notifier, clock) {
  for (let due = await notifier.pass(); due !== Infinity; due = await notifier.pass())
    clock.jump(Math.max(0, due - clock.now()));
}

export const newNotifier = ({ store, clock }, channel) =>
  new Notifier(store, channel, { origin: ORIGIN, summaryId: 'summary', clock, signal: new AbortController().signal });

/** Gives the function that brings one target up to date, on the office's own clock. */
export async function notifierFor(o, text: string, env = {}) {
  const notifier = newNotifier(o, (await targetsOf([text], env)).channels[0]);
  return () => settle(notifier, o.clock);
}

/** A call that runs unasked, and whose outcome is then unknown. */
export const sendInDoubt = (o) =>
  o.send(5, { tools: [o.refund({ execute: () => Promise.reject(new UnknownOutcomeError()) })] });
