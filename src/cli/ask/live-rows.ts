// The rows at the foot of a terminal that say what is happening now. Each drawing replaces the last.
import { rowsOf } from '../shared/rows.ts';
import { dim, QUOTE } from '../shared/style.ts';

const MAX_ROWS = 8;
/** A status that has held for less than this shows no time. */
const QUIET_SECONDS = 2;

export interface LiveRows {
  /**
   * Shows the start of `status` on one row, with how long it has held, and under it the end of `text`. Both are
   * sanitised here.
   */
  draw(status: string, text: string): void;
  clear(): void;
}

export function liveRows(terminal: NodeJS.WriteStream): LiveRows {
  let drawn = 0;
  let shown = { status: '', text: '' };
  let since = 0;
  let ticker: NodeJS.Timeout | undefined;

  function replaceWith(rows: readonly string[]): void {
    const erase = drawn === 0 ? '' : `\r\x1b[K${'\x1b[A\x1b[K'.repeat(drawn - 1)}`;
    if (drawn + rows.length > 0) terminal.write(erase + rows.join('\n'));
    drawn = rows.length;
  }

  function redraw(): void {
    const { status, text } = shown;
    const columns = Math.max(8, (terminal.columns || 80) - 2);
    const room = Math.min(MAX_ROWS, (terminal.rows || 24) - 2);
    const seconds = Math.round((performance.now() - since) / 1000);
    const [heading = ''] = rowsOf(seconds < QUIET_SECONDS ? status : `${status} (${seconds} s)`, columns);
    const lines = text === '' || room < 1 ? [] : text.split(/\r?\n/);
    const rows = lines.flatMap((line) => rowsOf(line, columns - QUOTE.length)).slice(-room);
    replaceWith([dim(heading), ...rows.map((row) => dim(QUOTE) + row)]);
  }

  return {
    draw(status, text) {
      if (!ticker || status !== shown.status) {
        clearInterval(ticker);
        ticker = setInterval(redraw, 1000).unref();
        since = performance.now();
      }
      shown = { status, text };
      redraw();
    },
    clear() {
      clearInterval(ticker);
      ticker = undefined;
      replaceWith([]);
    },
  };
}
