import type { VNode } from 'preact';
import { sanitize } from '../../core/text.ts';
import type { Waiting } from '../../web/protocol.ts';
import { number, ownerName } from '../common/format.ts';
import { useLive } from '../common/live.ts';
import { Search } from '../common/parts.tsx';
import { Shared, useShared } from '../common/shared.ts';

export const NO_FILTER = { text: '', owner: '', tool: '' };
/** It outlasts a visit to a run, and a reload. */
export const inboxFilter = new Shared({
  ...NO_FILTER,
  ...(JSON.parse(sessionStorage.getItem('filter') ?? '{}') as object),
});
inboxFilter.listen((filter) => sessionStorage.setItem('filter', JSON.stringify(filter)));

function Choice({ by, label, waiting }: { by: 'owner' | 'tool'; label: string; waiting: readonly Waiting[] }): VNode {
  const filter = useShared(inboxFilter);
  const counts = new Map<string, number>(filter[by] ? [[filter[by], 0]] : []);
  for (const each of waiting) counts.set(each[by], (counts.get(each[by]) ?? 0) + each.count);
  return (
    <select
      aria-label={label}
      value={filter[by]}
      onChange={({ currentTarget }) => inboxFilter.set({ ...filter, [by]: currentTarget.value })}
    >
      <option value="">All {label.toLowerCase()}s</option>
      {[...counts.keys()].sort().map((name) => (
        <option key={name} value={name}>
          {sanitize(by === 'owner' ? ownerName(name) : name)} ({number(counts.get(name) ?? 0)})
        </option>
      ))}
    </select>
  );
}

export function Filters(): VNode {
  const { data: waiting = [] } = useLive<Waiting[]>('waiting', { gapMs: 2000 });
  return (
    <div class="filters">
      <Search
        label="Search"
        value={useShared(inboxFilter).text}
        onSearch={(text) => inboxFilter.set({ ...inboxFilter.value, text })}
      />
      <Choice by="owner" label="Agent" waiting={waiting} />
      <Choice by="tool" label="Tool" waiting={waiting} />
    </div>
  );
}
