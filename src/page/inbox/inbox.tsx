import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { InboxItem, InboxPage } from '../../web/protocol.ts';
import { number } from '../common/format.ts';
import { useKeys } from '../common/keys.ts';
import { useLive } from '../common/live.ts';
import { Empty, Missing } from '../common/parts.tsx';
import { approvalLink, goTo, withQuery } from '../common/route.ts';
import { Shared, useShared } from '../common/shared.ts';
import { Reject } from './answer-dialog.tsx';
import { ApprovalView } from './approval.tsx';
import { Batch } from './batch.tsx';
import { answered } from './decide.ts';
import { Filters, inboxFilter, NO_FILTER } from './filters.tsx';
import { Row } from './row.tsx';

const PAGE = 50;
const MAX_LISTED = 1000;

/** It outlasts a visit to a run. */
const selection = new Shared<ReadonlySet<string>>(new Set());
const select = (ids: readonly string[]): void => selection.set(new Set(ids));

/** As in the style sheet: the list and an approval fit side by side. */
const isWide = (): boolean => matchMedia('(min-width: 900px)').matches;

const Nothing = ({ isFiltered }: { isFiltered: boolean }): VNode =>
  isFiltered ? (
    <Empty icon="search" title="Nothing fits">
      <button onClick={() => inboxFilter.set(NO_FILTER)}>Clear the filters</button>
    </Empty>
  ) : (
    <Empty icon="tray" title="Nothing waits for you">
      When an agent asks for a decision, it appears here at once.
    </Empty>
  );

export function Inbox({ opened }: { opened: Pick<InboxItem, 'run_id' | 'id'> | undefined }): VNode {
  const filter = useShared(inboxFilter);
  const [limit, setLimit] = useState(PAGE);
  const { data: page, error, isStale } = useLive<InboxPage>(withQuery('inbox', { ...filter, limit }));
  const selectedIds = useShared(selection);
  const { data: suspects } = useLive<string[]>(withQuery('suspects', { ...filter, limit }), { gapMs: 1000 });
  const [form, setForm] = useState<{ name: 'approve' | 'reject'; items: InboxItem[] }>();
  const items = page?.items ?? [];
  const [doubts, others] = [items.filter((item) => item.in_doubt), items.filter((item) => !item.in_doubt)];
  const selected = others.filter(({ id }) => selectedIds.has(id));
  const at = items.findIndex(({ id }) => id === opened?.id);

  const open = (item: InboxItem | undefined): void =>
    item && goTo(approvalLink(item), { replace: isWide() || opened !== undefined });
  const justAnswered = useShared(answered);
  const unanswered = (among: readonly InboxItem[]): InboxItem | undefined =>
    among.find(({ id }) => !justAnswered.includes(id));
  // Where the open one stood, for when it has left the list.
  const place = useRef(0);
  if (at >= 0) place.current = at;
  useEffect(() => {
    if (!opened && isWide() && !isStale) open(unanswered(items));
  }, [opened?.id, page]);
  // Only this page's own decision moves it on. After another's, what was being read stays in view.
  useEffect(
    () =>
      answered.listen((ids) => {
        select([]);
        if (!opened || !ids.includes(opened.id)) return;
        const next = [...items.slice(place.current), ...items].find(({ id }) => !ids.includes(id));
        goTo(next ? approvalLink(next) : '#/', { replace: true });
      }),
    [opened?.id, page],
  );

  function toggle({ id }: InboxItem): void {
    const before = [...selection.value];
    select(before.includes(id) ? before.filter((other) => other !== id) : [...before, id]);
  }
  const isAllSelected = others.length > 0 && selected.length === others.length;
  const toggleAll = (): void => select(isAllSelected ? [] : others.map(({ id }) => id));
  const begin = (name: 'approve' | 'reject') => (): void => setForm({ name, items: selected });
  useKeys({
    j: () => open(items[at >= 0 ? at + 1 : Math.min(place.current, items.length - 1)]),
    k: () => open(items[Math.max(0, (at >= 0 ? at : place.current) - 1)]),
    x: () => items[at] && toggle(items[at]),
    '*': toggleAll,
    Escape: () => select([]),
    y: selected.length > 0 && begin('approve'),
    n: selected.length > 0 && begin('reject'),
  });

  const rows = (some: readonly InboxItem[]): VNode => (
    <ul>
      {some.map((item) => (
        <Row
          key={item.id}
          item={item}
          isOpen={item.id === opened?.id}
          isSelected={selected.includes(item)}
          isSuspect={suspects?.includes(item.id) ?? false}
          onToggle={toggle}
        />
      ))}
    </ul>
  );
  const isFiltered = Object.values(filter).some(Boolean);
  const unlisted = (page?.total ?? 0) - items.length;
  return (
    <div class={`inbox ${opened ? 'has-open' : ''}`}>
      <h1 class="unseen">Inbox</h1>
      <section class="list" aria-label="What waits">
        <Filters />
        <div class="rows">
          {!page ? <Missing error={error} /> : items.length === 0 && <Nothing isFiltered={isFiltered} />}
          {page && doubts.length > 0 && (
            <>
              <h2 class="group doubt">May already have happened · {number(page.in_doubt)}</h2>
              {rows(doubts)}
            </>
          )}
          {page && others.length > 0 && (
            <>
              <div class="group">
                <label class="lead">
                  <input type="checkbox" aria-label="Select all" checked={isAllSelected} onChange={toggleAll} />
                </label>
                <h2>Waiting for approval · {number(page.total - page.in_doubt)}</h2>
              </div>
              {rows(others)}
            </>
          )}
          {unlisted > 0 && (
            <p class="more">
              {number(unlisted)} more.{' '}
              {limit < MAX_LISTED ? (
                <button onClick={() => setLimit(Math.min(MAX_LISTED, limit * 4))}>Show more</button>
              ) : (
                'Search or filter to see them.'
              )}
            </p>
          )}
        </div>
        {selected.length > 0 && (
          <div class="actions">
            <div class="buttons">
              <button class="primary" onClick={begin('approve')}>
                Review {number(selected.length)} selected… <kbd aria-hidden="true">y</kbd>
              </button>
              <button onClick={begin('reject')}>
                Reject {number(selected.length)}… <kbd aria-hidden="true">n</kbd>
              </button>
            </div>
          </div>
        )}
      </section>
      {opened && (
        <ApprovalView key={opened.id} runId={opened.run_id} id={opened.id} takesKeys={selected.length === 0} />
      )}
      {form?.name === 'approve' && <Batch items={form.items} onClose={() => setForm(undefined)} />}
      {form?.name === 'reject' && <Reject items={form.items} onClose={() => setForm(undefined)} />}
    </div>
  );
}
