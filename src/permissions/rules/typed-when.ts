import { AgentrtError, messageOf, type Condition } from '../../core/index.ts';
import { readSource } from '../source.ts';
import { readCondition } from './condition.ts';

/**
 * A condition as a person types it, in the flag or field called `label`. Each text is a `when` in YAML, and a call must
 * meet them all. `always` covers every call.
 */
export function parseWhen(texts: readonly string[], label: string): Condition {
  try {
    const entries = texts.flatMap((text) =>
      text.trim() === 'always'
        ? []
        : Object.entries(
            readCondition(readSource(/^\s*\{|\n/.test(text) ? text : `{${text}}`, label, 'invalid_argument')),
          ),
    );
    if (new Set(entries.map(([name]) => name)).size < entries.length)
      throw new Error(`${label} names an argument twice`);
    return Object.fromEntries(entries);
  } catch (error) {
    throw new AgentrtError(
      'invalid_argument',
      messageOf(error)
        .replace(' line 1:', ':')
        .replace(/; leave .*/, ''),
    );
  }
}
