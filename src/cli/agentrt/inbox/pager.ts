// Text that may be longer than the screen, and how much of it has been on the screen.
import { oneRow } from '../../shared/rows.ts';
import { dim, inverse } from '../../shared/style.ts';
import type { Screen } from './screen.ts';
import { footer, movementOf, type Session } from './session.ts';

export const BACK = ['q', 'escape', 'left'];

export class Pager {
  readonly #screen: Screen;
  #render: (columns: number) => readonly string[];
  #rows: readonly string[] = [];
  /** What `#rows` were made for. */
  #columns = 0;
  #top = 0;
  #height = 1;
  /** How many rows from the first have been shown, with none skipped. */
  #seen = 0;

  constructor(screen: Screen, render: (columns: number) => readonly string[]) {
    this.#screen = screen;
    this.#render = render;
  }

  get isSeen(): boolean {
    return this.#columns > 0 && this.#seen >= this.#rows.length;
  }

  /** Rows from the first that differs count as not yet shown. */
  replace(render: (columns: number) => readonly string[]): void {
    const rows = render(this.#columns);
    const differing = rows.findIndex((row, index) => row !== this.#rows[index]);
    if (differing >= 0) this.#seen = Math.min(this.#seen, differing);
    [this.#render, this.#rows] = [render, rows];
  }

  #layOut(columns: number): void {
    const wasSeen = this.isSeen;
    [this.#rows, this.#columns] = [this.#render(columns), columns];
    // The rows are now other rows, so a reading that was under way begins again.
    [this.#seen, this.#top] = wasSeen ? [this.#rows.length, this.#top] : [0, 0];
  }

  draw(title: string, bottom: readonly string[]): void {
    const { columns, rows, isTooSmall } = this.#screen;
    if (isTooSmall) return this.#screen.draw([], []);
    if (columns !== this.#columns) this.#layOut(columns);
    this.#height = Math.max(0, rows - bottom.length - 2);
    this.#top = Math.max(0, Math.min(this.#top, this.#rows.length - this.#height));
    const shown = this.#rows.slice(this.#top, this.#top + this.#height);
    const end = this.#top + shown.length;
    if (this.#top <= this.#seen) this.#seen = Math.max(this.#seen, end);
    const left = this.#rows.length - end;
    const more = left > 0 ? inverse(oneRow(`${left} more rows: space`, columns)) : '';
    this.#screen.draw([dim(oneRow(title, columns)), ...shown], [more, ...bottom]);
  }

  /** False if the key is not one that scrolls. */
  scroll(key: string): boolean {
    const by = movementOf(key === ' ' ? 'pagedown' : key, this.#height);
    this.#top += by ?? 0;
    return by !== undefined;
  }

  /** Goes back to what a jump has left out, if anything. */
  scrollToSkipped(): void {
    this.#top = Math.min(this.#top, this.#seen);
  }

  scrollToUnseen(): void {
    this.#top = this.#seen;
  }
}

/** Shows text until the person goes back. */
export async function read(session: Session, title: string, render: (columns: number) => string[]): Promise<void> {
  const pager = new Pager(session.screen, render);
  for (let key: string | undefined; !BACK.includes(key ?? ''); key = await session.screen.next()) {
    if (key) pager.scroll(key);
    pager.draw(title, footer(session, ['q back']));
  }
}
