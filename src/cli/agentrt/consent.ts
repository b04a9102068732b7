import { AgentrtError } from '../../core/index.ts';
import { notify, UsageError } from '../shared/index.ts';

/** Returns only if a person at a terminal says yes. `otherwise` names the flags that give consent without one. */
export async function confirm(question: string, json: boolean, otherwise = '-approval <id> or -yes'): Promise<void> {
  const noConsent = new UsageError(`nobody confirmed: pass ${otherwise}, or answer at a terminal`);
  // Loaded on demand, which keeps the commands that only read quick.
  const [{ isatty }, { createInterface }] = await Promise.all([import('node:tty'), import('node:readline')]);
  if (json || !isatty(0)) throw noConsent;
  notify(`${question} [y/N] `, '');
  const lines = createInterface({ input: process.stdin, terminal: false });
  const first = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (first.done) {
    notify('');
    throw noConsent;
  }
  if (!/^y(es)?$/i.test(first.value.trim())) throw new AgentrtError('declined', 'declined; nothing was decided');
}
