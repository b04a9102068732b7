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
const MAX_ORIGINS_UNFOLDED = 5;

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

function Source({ origin, opensTab }: { origin: Origin; opensTab: boolean }): VNode {
  const { value: find, is_suspect: isSuspect } = origin;
  const [look, icon] = isSuspect ? (['origin warn', 'alert'] as const) : (['origin plain', 'info'] as const);
  const target = opensTab ? '_blank' : undefined;
  switch (origin.source) {
    case 'request':
      return (
        <a class="origin good" href={runLink(origin.run_id, { find })} target={target}>
          <Icon name="check" /> In the request
        </a>
      );
    case 'result':
      return (
        <a class={look} href={runLink(origin.run_id, { step: origin.step_index, find })} target={target}>
          <Icon name={icon} /> Not in the request: first seen in the result of {sanitize(origin.tool)}, step{' '}
          {origin.step_index}
        </a>
      );
    case 'approver':
      return <span class={look}>Put in by an approver</span>;
    default:
      return (
        <span class={look}>
          <Icon name={icon} /> Chosen by the model: in no request or result
        </span>
      );
  }
}

interface OriginsProps {
  readonly origins: readonly Origin[];
  /** The value that they stand beside. */
  readonly whole?: unknown;
  readonly opensTab: boolean;
}

/** The suspect ones come first, and many harmless ones are folded, so that they cannot bury those. */
function Origins({ origins, whole, opensTab }: OriginsProps): VNode {
  const listOf = (some: readonly Origin[]): VNode | false =>
    some.length > 0 && (
      <ul class="origins" aria-label="Where its values came from">
        {some.map((origin) => (
          <li>
            {origin.value !== String(whole) && <code>{sanitize(clip(origin.value, MAX_ORIGIN_CHARACTERS))}</code>}
            <Source origin={origin} opensTab={opensTab} />
          </li>
        ))}
      </ul>
    );
  const others = origins.filter(({ source, is_suspect: isSuspect }) => source !== 'unknown' && !isSuspect);
  return (
    <>
      {listOf(origins.filter((origin) => origin.is_suspect))}
      {others.length > MAX_ORIGINS_UNFOLDED ? (
        <details>
          <summary>Where {others.length} other values came from</summary>
          {listOf(others)}
        </details>
      ) : (
        listOf(others)
      )}
    </>
  );
}

interface CallProps {
  readonly approval: Explanation;
  /** While this is given, what is long is cut. */
  readonly onShowAll: (() => void) | undefined;
  /** Its links open another tab, so that the dialog which it stands in stays. */
  readonly opensTab?: boolean;
}

export function Call({ approval, onShowAll, opensTab = false }: CallProps): VNode {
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
                <Origins
                  origins={origins.filter(({ argument }) => argument === name)}
                  whole={value}
                  opensTab={opensTab}
                />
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
      <Origins origins={elsewhere} opensTab={opensTab} />
      {approval.has_untraced && (
        <Notice tone="warn">It has too many addresses, URLs or paths, so not all were traced.</Notice>
      )}
    </div>
  );
}
