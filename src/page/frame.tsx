// What surrounds every view once someone is signed in.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { sanitize } from '../core/text.ts';
import type { Holdups, Visitor } from '../web/protocol.ts';
import { Account } from './account/account.tsx';
import { count, number, ownerName, sentence } from './common/format.ts';
import { Icon } from './common/icon.tsx';
import { useKeys } from './common/keys.ts';
import { followChanges, outage, useLive } from './common/live.ts';
import { Dialog, Notice } from './common/parts.tsx';
import { goTo, route } from './common/route.ts';
import { useShared } from './common/shared.ts';
import { Toast } from './common/toasts.tsx';
import { Inbox } from './inbox/inbox.tsx';
import { Overview } from './overview/overview.tsx';
import { RunView } from './runs/run.tsx';
import { Runs } from './runs/runs.tsx';

const TABS = [
  { name: 'Inbox', link: '#/', places: ['', 'approvals'] },
  { name: 'Runs', link: '#/runs', places: ['runs'] },
  { name: 'Overview', link: '#/overview', places: ['overview'] },
];

const KEYS = [
  ['j k', 'Next and previous'],
  ['y', 'Approve, or review the selected to approve them'],
  ['n', 'Reject with a note'],
  ['e', 'Amend the arguments'],
  ['a', 'Allow calls like it for a while'],
  ['h d', 'A call in doubt: it happened, it did not'],
  ['f', 'Show in full what was cut'],
  ['o', 'Open its run'],
  ['x *', 'Select this one, select all'],
  ['Esc', 'Clear the selection'],
  ['/', 'Search'],
  ['1 2 3', 'Inbox, runs, overview'],
  ['Ctrl+Enter', 'Confirm a dialog'],
] as const;

const KeyHelp = ({ onClose }: { onClose: () => void }): VNode => (
  <Dialog title="Keys" onClose={onClose}>
    <dl class="key-help">
      {KEYS.map(([keys, does]) => (
        <div>
          <dt>
            {keys.split(' ').map((key) => (
              <kbd>{key}</kbd>
            ))}
          </dt>
          <dd>{does}</dd>
        </div>
      ))}
    </dl>
  </Dialog>
);

function Banners({ holdups }: { holdups: Holdups | undefined }): VNode {
  const down = useShared(outage);
  const { pauses = [], not_resumed: notResumed = 0 } = holdups ?? {};
  const paused = pauses.some(({ owner }) => owner === null)
    ? 'Every agent'
    : pauses.map(({ owner }) => ownerName(owner ?? '')).join(', ');
  return (
    <div class="banners" role="status">
      {down && (
        <Notice tone="bad" title={down.code === 'offline' ? 'Offline.' : sentence(sanitize(down.message))}>
          What you see may be out of date, and nothing can be decided. Trying again…
        </Notice>
      )}
      {paused && (
        <Notice tone="warn" icon="pause" title={`Paused: ${sanitize(paused)}.`}>
          No change starts, approved or not. <a href="#/overview">Manage the pause</a>
        </Notice>
      )}
      {notResumed > 0 && (
        <Notice tone="warn" icon="clock">
          {count(notResumed, 'call is', 'calls are')} approved, and nothing is running to carry{' '}
          {notResumed === 1 ? 'it' : 'them'} out. <a href="#/overview">See what is stuck</a>
        </Notice>
      )}
    </div>
  );
}

export function Frame({ visitor }: { visitor: Visitor }): VNode {
  const { parts, query } = useShared(route);
  const [place = '', first, second] = parts;
  const [showsKeys, setShowsKeys] = useState(false);
  const { data: holdups } = useLive<Holdups>('holdups', { everyMs: 3000 });
  const waiting = holdups?.waiting ?? 0;
  const tab = TABS.find(({ places }) => places.includes(place));
  useEffect(() => {
    const ended = new AbortController();
    void followChanges(ended.signal);
    return () => ended.abort();
  }, []);
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${number(waiting)}) ` : ''}${tab?.name ?? 'Account'} · agentrt`;
  }, [waiting, tab]);
  useKeys({
    '?': () => setShowsKeys(true),
    ...Object.fromEntries(TABS.map(({ link }, at) => [at + 1, () => goTo(link)])),
  });

  function view(): VNode {
    if (place === 'runs') return first ? <RunView key={first} runId={first} query={query} /> : <Runs query={query} />;
    if (place === 'overview') return <Overview />;
    if (place === 'account') return <Account visitor={visitor} />;
    return <Inbox opened={first && second ? { run_id: first, id: second } : undefined} />;
  }

  return (
    <>
      <header class="top">
        <span class="brand">
          <img src="/icon.svg" alt="" width={24} height={24} />
          <span>agentrt</span>
        </span>
        <nav aria-label="Views">
          {TABS.map((each) => (
            <a href={each.link} aria-current={each === tab ? 'page' : undefined}>
              {each.name}
              {each === TABS[0] && waiting > 0 && <span class="badge">{number(waiting)}</span>}
            </a>
          ))}
        </nav>
        <button class="quiet for-keys" onClick={() => setShowsKeys(true)}>
          Keys <kbd>?</kbd>
        </button>
        <a class="who" href="#/account" aria-label={`Account of ${sanitize(visitor.session?.by ?? '')}`}>
          <Icon name={visitor.session?.name ? 'key' : 'person'} />
          <span>{sanitize(visitor.session?.by ?? '')}</span>
        </a>
      </header>
      <Banners holdups={holdups} />
      <main key={place === 'approvals' ? '' : `${place}${first ?? ''}`}>{view()}</main>
      <Toast />
      {showsKeys && <KeyHelp onClose={() => setShowsKeys(false)} />}
    </>
  );
}
