import { listPauses, listPending } from '../../../operator/index.ts';
import { itemOf, listInbox, type InboxPage } from '../../../operator/inbox/index.ts';
import type { CallFilter, Page, Store } from '../../../store/index.ts';
import { shortId } from '../../shared/approval-rows.ts';
import { formatTable, print, printJson } from '../../shared/index.ts';
import { takesEscapes } from '../../shared/style.ts';
import { command, moreLine, noWords, pageJson, pageOf, PAGING, type Invocation } from '../command.ts';
import { attributionOf } from '../decide.ts';
import { filterOf, FILTERS, hasFilter, inDoubtIn } from '../filters.ts';
import { pauseLine } from '../pause-line.ts';
import { lineOf, waitedFor } from './line.ts';

const isAtTerminal = (): boolean => process.stdout.isTTY && process.stdin.isTTY && takesEscapes();

async function readPage(
  store: Store,
  filter: CallFilter,
  inDoubt: boolean | undefined,
  page: Page,
): Promise<InboxPage> {
  if (inDoubt === undefined) return listInbox(store, filter, page);
  const { approvals, total } = await listPending(store, { ...filter, ...page, inDoubt });
  return { items: approvals.map(itemOf), total, in_doubt: inDoubt ? total : 0 };
}

async function printList(
  { store, json }: Invocation,
  listed: InboxPage,
  page: Page,
  isFiltered: boolean,
): Promise<void> {
  const { items, total } = listed;
  const pauses = await listPauses(store);
  const more = moreLine('approval(s)', total, page, items.length);
  if (json) return printJson({ ...listed, ...pageJson(page), truncated: more ? true : undefined, pauses });
  for (const each of pauses) print(pauseLine(each));
  const rows = items.map((item) => [shortId(item.run_id), waitedFor(item), lineOf(item)]);
  if (rows.length > 0) print(formatTable([['RUN', 'WAITED', 'CALL'], ...rows]));
  else if (total > 0) print(`no approvals at -offset ${page.offset}; there are ${total}`);
  else print(isFiltered ? 'nothing that fits the filters waits' : 'nothing waits');
  if (more) print(more);
}

export const inbox = command({
  flags: { ...PAGING, ...FILTERS, list: 'switch', by: 'text', key: 'text', approvers: 'text' },
  get writes() {
    return isAtTerminal();
  },
  prepare(flags, words) {
    noWords(words);
    attributionOf(flags);
    const [filterIn, inDoubt, page] = [filterOf(flags), inDoubtIn(flags), pageOf(flags, 100)];
    const wantsList = flags.list === true || (flags.limit ?? flags.offset) !== undefined;
    return async (invocation) => {
      const { store, json } = invocation;
      const filter = await filterIn(store);
      if (json || wantsList || !isAtTerminal())
        return printList(invocation, await readPage(store, filter, inDoubt, page), page, hasFilter(flags));
      const { runInbox } = await import('./run.ts');
      await runInbox(store, { ...filter, inDoubt }, flags);
    };
  },
});
