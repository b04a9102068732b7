// The live list of what waits.
import type { InboxItem } from '../../../operator/inbox/index.ts';
import { oneRow, plain, rowsOf } from '../../shared/rows.ts';
import { bold, inverse, yellow } from '../../shared/style.ts';
import { MAX_BATCH } from '../batch.ts';
import { pauseLine } from '../pause-line.ts';
import { decideWithNote } from './deciding.ts';
import { showHelp } from './help.ts';
import { lineOf, waitedFor } from './line.ts';
import { reviewMany, reviewOne } from './review.ts';
import { askLine, attempt, footer, movementOf, type Backdrop, type Session } from './session.ts';

const KEYS = ['enter open', 'space select', '* all', 'n reject', '/ search', 'q quit', '? help'];

function matching(items: readonly InboxItem[], search: string): readonly InboxItem[] {
  const words = search.toLowerCase().split(' ').filter(Boolean);
  if (words.length === 0) return items;
  return items.filter((item) => {
    const text = `${lineOf(item)} ${item.tool}`.toLowerCase();
    return words.every((word) => text.includes(word) || (word.length >= 8 && item.run_id.startsWith(word)));
  });
}

export class List {
  readonly #session: Session;
  #search = '';
  /** What `#items` were picked from, and by. */
  #picked: readonly [from: readonly InboxItem[], search: string] = [[], ''];
  #items: readonly InboxItem[] = [];
  /** Ids of approvals. Only listed ones stay in it, so that nothing hidden by a search is decided. */
  #selected = new Set<string>();
  #cursor = 0;
  #top = 0;
  #height = 1;

  constructor(session: Session) {
    this.#session = session;
  }

  /** The cursor stays on its approval while others come and go. */
  #refresh(): void {
    const { items } = this.#session.inbox;
    if (items === this.#picked[0] && this.#search === this.#picked[1]) return;
    const current = this.#items[this.#cursor]?.id;
    [this.#items, this.#picked] = [matching(items, this.#search), [items, this.#search]];
    const at = this.#items.findIndex(({ id }) => id === current);
    this.#moveTo(at >= 0 ? at : this.#cursor);
    this.#selected = new Set(this.#chosen().map(({ id }) => id));
  }

  #moveTo(index: number): void {
    this.#cursor = Math.max(0, Math.min(index, this.#items.length - 1));
  }

  #chosen(): InboxItem[] {
    return this.#items.filter(({ id }) => this.#selected.has(id));
  }

  #heading(): string {
    const { items, isLoading } = this.#session.inbox;
    const inDoubt = items.filter((item) => item.in_doubt).length;
    const parts = [
      isLoading ? `Loading: ${items.length} so far` : `${items.length} waiting`,
      inDoubt > 0 && `${inDoubt} in doubt`,
      this.#search !== '' && `${this.#items.length} with "${this.#search}"`,
      this.#selected.size > 0 && `${this.#selected.size} selected`,
    ];
    return parts.filter(Boolean).join(', ');
  }

  #row(item: InboxItem, isCurrent: boolean, columns: number): string {
    const marks = `${isCurrent ? '>' : ' '}${this.#selected.has(item.id) ? '*' : ' '}${waitedFor(item).padStart(4)} `;
    const room = columns - marks.length;
    const line = lineOf(item, { isTerse: rowsOf(lineOf(item), room).length > 1 });
    const row = (item.in_doubt ? yellow : plain)(marks + oneRow(line, room));
    return isCurrent ? inverse(row) : row;
  }

  readonly #draw: Backdrop = (bottom) => {
    const { screen, inbox, unstarted } = this.#session;
    const { columns, rows } = screen;
    this.#refresh();
    const notices = [...inbox.pauses.map(pauseLine), ...[...unstarted.values()].reverse()].slice(0, 2);
    const above = [bold(oneRow(this.#heading(), columns)), ...notices.map((notice) => yellow(oneRow(notice, columns)))];
    this.#height = Math.max(1, rows - above.length - bottom.length);
    const lowest = Math.min(this.#cursor, this.#items.length - this.#height);
    this.#top = Math.max(0, this.#cursor - this.#height + 1, Math.min(this.#top, lowest));
    const shown = this.#items.slice(this.#top, this.#top + this.#height);
    const lines = shown.map((item, index) => this.#row(item, this.#top + index === this.#cursor, columns));
    const empty = inbox.items.length > 0 ? 'Nothing fits the search.' : 'Nothing waits. New approvals appear here.';
    screen.draw([...above, ...(lines.length > 0 || inbox.isLoading ? lines : ['', oneRow(empty, columns)])], bottom);
  };

  #select(items: readonly InboxItem[]): void {
    const allowed = items.filter((item) => !item.in_doubt);
    const room = MAX_BATCH - this.#selected.size;
    for (const { id } of allowed.slice(0, room)) this.#selected.add(id);
    if (allowed.length > room) this.#session.message = `a batch takes at most ${MAX_BATCH}`;
    else if (allowed.length < items.length) this.#session.message = 'a call in doubt is decided by itself';
  }

  async #askSearch(): Promise<void> {
    const searchFor = (text: string): void => void ([this.#search, this.#items, this.#cursor] = [text, [], 0]);
    const narrow = (text: string): void => (text === this.#search ? undefined : searchFor(text));
    narrow('');
    narrow((await askLine(this.#session, this.#draw, 'Search:', narrow)) ?? '');
  }

  async #act(key: string): Promise<void> {
    const session = this.#session;
    const [current, chosen] = [this.#items[this.#cursor], this.#chosen()];
    const by = movementOf(key, this.#height);
    if (by !== undefined) return this.#moveTo(this.#cursor + by);
    if (key === '?') return showHelp(session);
    if (key === '/') return this.#askSearch();
    if (key === 'escape') return this.#search === '' ? this.#selected.clear() : void (this.#search = '');
    if (!current) return;
    switch (key) {
      case ' ':
        if (!this.#selected.delete(current.id)) this.#select([current]);
        return this.#moveTo(this.#cursor + 1);
      case '*':
        return chosen.length > 0 ? this.#selected.clear() : this.#select(this.#items);
      case 'right':
        return reviewOne(session, current);
      case 'return':
        if (chosen.length < 2) return reviewOne(session, chosen[0] ?? current);
        this.#draw(['Opening']);
        if (await reviewMany(session, chosen)) this.#selected.clear();
        return;
      case 'n':
      case 's':
        return void (await decideWithNote(session, this.#draw, chosen.length > 0 ? chosen : [current], key));
      case 'y':
        session.message = 'open it with Enter, and then approve';
    }
  }

  /** Resolves when the person quits. */
  async run(): Promise<void> {
    const session = this.#session;
    for (let key: string | undefined; key !== 'q'; key = await session.screen.next()) {
      if (key !== undefined) await attempt(session, this.#act.bind(this, key));
      this.#draw(footer(session, KEYS));
    }
  }
}
