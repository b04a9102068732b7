// What a call would do: the part of an approval that decides it.
import type { VNode } from 'preact';
import { clip, sanitize } from '../../core/text.ts';
import type { Explanation, Field, Headline, Origin } from '../../web/protocol.ts';
import { sentence } from '../common/format.ts';
import { Icon } from '../common/icon.tsx';
import { Notice } from '../common/parts.tsx';
import { runLink } from '../common/route.ts';
import { isLong, Value } from '../common/value.tsx';
import { Diff, isLongDiff } from './diff.tsx';

const MAX_ORIGIN_CHARACTERS = 120;

export const HeadlineText = ({ headline: { who, verb, action, target } }: { headline: Headline }): VNode => (
  <>
    <bdi class="actor">{sanitize(who)}</bdi> {verb} <bdi>{sanitize(action)}</bdi>{' '}
    <bdi class="target">{sanitize(target)}</bdi>
  </>
);

const shownFields = ({ fields }: Explanation): Field[] =>
  fields.filter(({ decides, value, original }) => decides && (value !== undefined || original !== undefined));

/** Whether `Call` cuts any of it, until it is asked to show all. */
export function hasCut(approval: Explanation): boolean {
  const { diff, command, details } = approval;
  const values = [
    command,
    ...shownFields(approval).map(({ value }) => value ?? null),
    ...details.map(([, value]) => value),
  ];
  return isLongDiff(diff ?? []) || values.some(isLong);
}

function Source({ origin }: { origin: Origin }): VNode {
  const { value: find, kind } = origin;
  switch (origin.source) {
    case 'request':
      return (
        <a class="origin good" href={runLink(origin.run_id, { find })}>
          <Icon name="check" /> In the request
        </a>
      );
    case 'result':
      // Agents find most paths by looking around, which is no cause for alarm.
      return (
        <a
          class={`origin ${kind === 'path' ? 'plain' : 'warn'}`}
          href={runLink(origin.run_id, { step: origin.step_index, find })}
        >
          <Icon name={kind === 'path' ? 'info' : 'alert'} /> Not in the request: first seen in the result of{' '}
          {sanitize(origin.tool)}, step {origin.step_index}
        </a>
      );
    case 'approver':
      return <span class="origin plain">Put in by an approver</span>;
    default:
      return <span class="origin plain">Chosen by the model: in no request or result</span>;
  }
}

function Origins({ origins, whole }: { origins: readonly Origin[]; whole?: unknown }): VNode | null {
  const known = origins.filter(({ source }) => source !== 'unknown');
  if (known.length === 0) return null;
  return (
    <ul class="origins" aria-label="Where its values came from">
      {known.map((origin) => (
        <li>
          {origin.value !== String(whole) && <code>{sanitize(clip(origin.value, MAX_ORIGIN_CHARACTERS))}</code>}
          <Source origin={origin} />
        </li>
      ))}
    </ul>
  );
}

/** While `onShowAll` is given, what is long is cut. */
export function Call({ approval, onShowAll }: { approval: Explanation; onShowAll: (() => void) | undefined }): VNode {
  const { warnings, command, diff, details, origins } = approval;
  const fields = shownFields(approval);
  const elsewhere = origins.filter(({ argument }) => !fields.some(({ name }) => name === argument));
  return (
    <div class="call">
      {warnings.map((warning) => (
        <Notice tone="warn">{sentence(sanitize(warning))}</Notice>
      ))}
      {command !== null && (
        <div class="command">
          <Value value={command} onShowAll={onShowAll} />
        </div>
      )}
      {diff && <Diff files={diff} onShowAll={onShowAll} />}
      {fields.length + details.length > 0 && (
        <dl class="fields">
          {fields.map(({ name, title, description, value, original }) => (
            <div>
              <dt>
                {sanitize(name)}
                {(description ?? title) && <small>{sanitize(description ?? title ?? '')}</small>}
              </dt>
              <dd>
                {value === undefined ? <em>left out</em> : <Value value={value} onShowAll={onShowAll} />}
                {original !== undefined && (
                  <small>Amended. It was {sanitize(clip(JSON.stringify(original), 200))}</small>
                )}
                <Origins origins={origins.filter(({ argument }) => argument === name)} whole={value} />
              </dd>
            </div>
          ))}
          {details.map(([name, value]) => (
            <div>
              <dt>
                {sanitize(name)}
                <small>added by the policy</small>
              </dt>
              <dd>
                <Value value={value} onShowAll={onShowAll} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      {fields.length === 0 && !diff && command === null && <p class="muted">It has no arguments.</p>}
      <Origins origins={elsewhere} />
    </div>
  );
}
