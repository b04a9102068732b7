import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { sanitize } from '../../core/text.ts';
import type { ChainState, Holdups, Stats, WordedGrant } from '../../web/protocol.ts';
import { count, dateTime, number, ownerName, sentence } from '../common/format.ts';
import { useLive } from '../common/live.ts';
import { Age, Meter, Missing, Notice } from '../common/parts.tsx';
import { runLink } from '../common/route.ts';
import { act } from '../common/toasts.tsx';

const FIRST_ROWS = 6;
const WHY_STUCK = {
  in_doubt: 'May have happened',
  approved_not_resumed: 'Approved, and nothing is running to carry it out',
  abandoned: 'No process is working on it',
  paused: 'Held by a pause',
};

/** `none` is what it says when it has no rows. */
function Card({
  title,
  none,
  rows,
  children,
}: {
  title: string;
  none: string;
  rows: VNode[];
  children?: ComponentChildren;
}): VNode {
  const [isWhole, setWhole] = useState(false);
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      {rows.length === 0 ? (
        <p class="muted">{none}</p>
      ) : (
        <ul class="entries">{isWhole ? rows : rows.slice(0, FIRST_ROWS)}</ul>
      )}
      {!isWhole && rows.length > FIRST_ROWS && (
        <button onClick={() => setWhole(true)}>Show {rows.length - FIRST_ROWS} more</button>
      )}
      {children}
    </section>
  );
}

export function Stuck({ stats: { stuck, stuck_total: total } }: { stats: Stats }): VNode {
  const rows = stuck.map(({ run_id: id, owner, goal, why, since }) => (
    <li key={id}>
      <div>
        <a href={runLink(id)}>{sanitize(goal)}</a>
        <small>
          {WHY_STUCK[why]} · {sanitize(ownerName(owner))} · <Age at={since} />
        </small>
      </div>
    </li>
  ));
  return (
    <Card title="Stuck" none="Nothing is stuck." rows={rows}>
      {total > stuck.length && <p class="muted">There are {number(total)} in all.</p>}
    </Card>
  );
}

export function Grants(): VNode {
  const rows = (useLive<WordedGrant[]>('grants').data ?? []).map((grant) => (
    <li key={grant.id}>
      <div>
        <span>
          <bdi class="actor">{sanitize(ownerName(grant.owner))}</bdi> may call {sanitize(grant.tool)}{' '}
          <code>{sanitize(grant.rule)}</code>
        </span>
        <small>
          {grant.status === 'unsigned' && 'Its signatures no longer count · '}
          Used {grant.uses === null ? count(grant.used, 'time') : `${grant.used} of ${count(grant.uses, 'time')}`} ·
          until {dateTime(grant.expires_at)} · by {sanitize(grant.granted_by.join(', '))}
        </small>
      </div>
      <button onClick={() => act('revoke', { id: grant.id }, 'The grant is revoked.')}>Revoke</button>
    </li>
  ));
  return <Card title="Standing grants" none="None. Make one from an approval, with “Allow for a while”." rows={rows} />;
}

export function Caps({ stats }: { stats: Stats }): VNode {
  const rows = stats.caps.map(({ cap, group, used, max }) => (
    <li>
      <div class="room">
        <span>
          <strong>
            {number(used)} of {number(max)}
          </strong>{' '}
          {group !== null && `for ${sanitize(group)}`}
        </span>
        <Meter used={used} max={max} />
        <small>{sanitize(cap)}</small>
      </div>
    </li>
  ));
  return <Card title="Caps" none="No call counts toward a cap now." rows={rows} />;
}

export function Pauses({ stats }: { stats: Stats }): VNode {
  const [chosen, setChosen] = useState('');
  const rows = (useLive<Holdups>('holdups').data?.pauses ?? []).map(({ owner, paused_by: by, paused_at: at, note }) => (
    <li key={owner}>
      <div>
        <strong>{owner === null ? 'Every agent' : sanitize(ownerName(owner))} is paused</strong>
        <small>
          By {sanitize(by)}, <Age at={at} /> ago {note && <q>{sanitize(note)}</q>}
        </small>
      </div>
      <button onClick={() => act('unpause', { owner: owner ?? undefined }, 'The pause has ended.')}>Unpause</button>
    </li>
  ));
  return (
    <Card
      title="Pause"
      none="During a pause no change starts, approved or not. Calls wait, and lose nothing."
      rows={rows}
    >
      <div class="buttons">
        <select
          aria-label="Whom to pause"
          value={chosen}
          onChange={({ currentTarget }) => setChosen(currentTarget.value)}
        >
          <option value="">Every agent</option>
          {[...new Set(stats.usage.map(({ owner }) => owner))].sort().map((owner) => (
            <option value={owner}>{sanitize(ownerName(owner))}</option>
          ))}
        </select>
        <button class="danger" onClick={() => act('pause', { owner: chosen || undefined }, 'Paused.')}>
          Pause
        </button>
      </div>
    </Card>
  );
}

function ChainNotice({
  chain: { status, checked, total, hash, began_at: began, problem },
}: {
  chain: ChainState;
}): VNode {
  if (problem !== null) {
    return (
      <Notice tone="bad" title={status === 'broken' ? 'The chain does not verify.' : 'The chain cannot be read.'}>
        {sentence(sanitize(problem))} Run <code>agentrt verify</code> for the details.
      </Notice>
    );
  }
  if (status === 'checking') {
    return (
      <Notice tone="plain" icon="clock" title="Checking…">
        {number(checked)} of {count(total, 'event')} <Meter used={checked} max={total} />
      </Notice>
    );
  }
  return (
    <Notice tone="good" title="The chain verifies.">
      {count(checked, 'event')}
      {checked > 0 && (
        <>
          , ending in <code>{hash.slice(0, 12)}</code>
        </>
      )}
      . The check began at the first one <Age at={began} /> ago.
    </Notice>
  );
}

export function Chain(): VNode {
  const { data: chain, error } = useLive<ChainState>('chain', { gapMs: 500, everyMs: 1000 });
  return (
    <section class="card" aria-label="Log">
      <h2>Log</h2>
      {chain ? <ChainNotice chain={chain} /> : <Missing error={error} />}
      <div class="buttons">
        <button
          disabled={chain?.status === 'checking'}
          onClick={() => act('chain', {}, 'Checking from the first event.')}
        >
          Check it all again
        </button>
      </div>
    </section>
  );
}
