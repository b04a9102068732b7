// Others' text and JSON. Whatever could hide or reorder text is shown as an escape (G9), and nothing becomes a link.
import type { ComponentChildren, VNode } from 'preact';
import { sanitize, sanitizeLines } from '../../core/text.ts';
import type { Json } from '../../web/protocol.ts';
import { count } from './format.ts';

const MAX_LINES = 30;
const MAX_CHARACTERS = 3000;
/** Past this, a value is one block of text, which a browser lays out quickly. */
const MAX_LINES_LAID_OUT = 2000;
const MAX_MARKS = 100;

const isList = (value: Json): value is readonly Json[] => Array.isArray(value);

export const asText = (value: Json): string => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

function linesIn(value: Json): number {
  if (typeof value === 'string') return value.split('\n').length;
  return typeof value === 'object' && value !== null
    ? Object.values(value).reduce<number>((sum, item) => sum + linesIn(item), 1)
    : 1;
}

export const isLong = (value: Json): boolean => linesIn(value) > MAX_LINES || asText(value).length > MAX_CHARACTERS;

/** With `find`, each place that holds it is marked. */
export function Text({ text, find }: { text: string; find?: string | undefined }): VNode {
  const shown = sanitizeLines(text);
  if (!find) return <>{shown}</>;
  // An account number is written with spaces in one place, and without in another.
  const sought = new RegExp(
    [...sanitize(find).replaceAll(' ', '')]
      .map((character) => character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'))
      .join(' ?') || '$^',
    'gi',
  );
  const parts: ComponentChildren[] = [];
  let end = 0;
  for (const { 0: found, index } of shown.matchAll(sought)) {
    parts.push(shown.slice(end, index), <mark>{found}</mark>);
    end = index + found.length;
    if (parts.length > 2 * MAX_MARKS) break;
  }
  return <>{[...parts, shown.slice(end)]}</>;
}

function Nested({ value, find }: { value: Json; find: string | undefined }): VNode {
  if (typeof value === 'string') {
    // Quotes tell text from the number or word that it looks like, and show spaces at its ends.
    const needsQuotes = !value.includes('\n') && /^(|true|false|null|-?[\d.]+|\s.*|.*\s)$/.test(value);
    const text = <Text text={needsQuotes ? `"${value}"` : value} find={find} />;
    return value.includes('\n') ? <pre>{text}</pre> : <span class="text">{text}</span>;
  }
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (entries.length === 0) {
    return (
      <span class="literal">
        <Text text={JSON.stringify(value)} find={find} />
      </span>
    );
  }
  if (isList(value)) {
    return (
      <ul class="items">
        {value.map((item) => (
          <li>
            <Nested value={item} find={find} />
          </li>
        ))}
      </ul>
    );
  }
  return (
    <dl class="members">
      {entries.map(([name, item]) => (
        <div>
          <dt>{sanitize(name)}</dt>
          <dd>
            <Nested value={item} find={find} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export const ShowAll = ({ onClick, children }: { onClick: () => void; children: ComponentChildren }): VNode => (
  <button type="button" class="show-all" onClick={onClick}>
    {children}
  </button>
);

interface ValueProps {
  readonly value: Json;
  readonly find?: string | undefined;
  /** While this is given, a long value is cut, with a button that calls it. */
  readonly onShowAll?: (() => void) | undefined;
}

export function Value({ value, find, onShowAll }: ValueProps): VNode {
  if (onShowAll && isLong(value)) {
    const whole = asText(value);
    const start = whole
      .slice(0, MAX_CHARACTERS / 3)
      .split('\n', MAX_LINES / 3)
      .join('\n');
    return (
      <div class="cut">
        <pre>{sanitizeLines(start)}</pre>
        <ShowAll onClick={onShowAll}>Show {count(whole.length - start.length, 'more character')}</ShowAll>
      </div>
    );
  }
  return <Nested value={linesIn(value) > MAX_LINES_LAID_OUT ? asText(value) : value} find={find} />;
}
