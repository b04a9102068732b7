import type { VNode } from 'preact';
import { sanitize } from '../../core/text.ts';
import { messageOf, post } from './api.ts';
import { sentence } from './format.ts';
import { readAgain } from './live.ts';
import { Notice, type Tone } from './parts.tsx';
import { Shared, useShared } from './shared.ts';

const SHOWN_MS = { good: 4000, plain: 4000, warn: 10_000, bad: 10_000 };

const latest = new Shared<{ tone: Tone; text: string } | undefined>(undefined);

export function toast(tone: Tone, text: string): void {
  const shown = { tone, text };
  latest.set(shown);
  setTimeout(() => latest.value === shown && latest.set(undefined), SHOWN_MS[tone]);
}

/** Sends a request that needs no signature, and says how it went. */
export function act(path: string, body: object, done: string): void {
  post(path, body).then(
    () => (toast('good', done), readAgain()),
    (error: unknown) => toast('bad', sentence(messageOf(error))),
  );
}

export function Toast(): VNode {
  const shown = useShared(latest);
  return (
    <div class="toast" role="status">
      {shown && <Notice tone={shown.tone}>{sanitize(shown.text)}</Notice>}
    </div>
  );
}
