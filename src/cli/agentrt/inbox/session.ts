// What the views of the interactive inbox share.
import { messageOf } from '../../../core/index.ts';
import type { LiveInbox } from '../../../operator/inbox/index.ts';
import type { Store } from '../../../store/index.ts';
import { hanging, oneRow, rowsOf } from '../../shared/rows.ts';
import type { SignerChoice } from '../../shared/signer.ts';
import { bold, dim, yellow } from '../../shared/style.ts';
import { Closed, type Screen } from './screen.ts';

export interface Session {
  readonly store: Store;
  readonly screen: Screen;
  signer: SignerChoice;
  /** Signing has failed, so the next decision asks which key to use. */
  isKeyDoubted: boolean;
  inbox: LiveInbox;
  /** What came of the last key. The next one clears it. Not sanitised. */
  message: string;
  /** A line for approved calls that have not started, by the id of the approval. Not sanitised. */
  readonly unstarted: Map<string, string>;
  /** A line for each decision, which is printed on leaving. Not sanitised. */
  readonly record: string[];
}

/** Draws a view above these rows. */
export type Backdrop = (bottom: readonly string[]) => void;

/** The last rows of a view: the message, if any, and then the keys. */
export function footer({ screen, message }: Session, keys: readonly string[]): string[] {
  const { columns, rows } = screen;
  const said = message === '' ? [] : hanging('> ', message, columns, yellow).slice(0, Math.floor(rows / 4));
  // Where they do not all fit, the last one says how to see the rest.
  const fitting = (shown: readonly string[]): string =>
    shown.join('  ').length <= columns || shown.length < 2 ? shown.join('  ') : fitting(shown.toSpliced(-2, 1));
  return [...said, dim(oneRow(fitting(keys), columns))];
}

function edited(text: string, key: string): string {
  if (key === 'backspace') return [...text].slice(0, -1).join('');
  if (key === 'ctrl-u') return '';
  if (key === 'ctrl-w') return text.trimEnd().slice(0, text.trimEnd().lastIndexOf(' ') + 1);
  return [...key].length === 1 ? text + key : text;
}

/** Reads a line at the foot of the screen. Undefined if the person backs out with Esc. */
export async function askLine(
  { screen }: Session,
  backdrop: Backdrop,
  question: string,
  onEdit?: (text: string) => void,
): Promise<string | undefined> {
  for (let text = ''; ;) {
    const { columns } = screen;
    const typed = rowsOf(`${text.slice(-2 * columns)}_`, columns - 2).slice(-2);
    backdrop([...rowsOf(question, columns).slice(0, 4).map(bold), ...typed.map((row) => `> ${row}`)]);
    const key = await screen.next();
    if (key === 'escape') return undefined;
    if (key === 'return') return text.trim();
    if (key === undefined) continue;
    text = edited(text, key);
    onEdit?.(text);
  }
}

/** Does what a key asks for, and makes a failure the message. */
export async function attempt<Result>(session: Session, work: () => Promise<Result>): Promise<Result | undefined> {
  session.message = '';
  try {
    return await work();
  } catch (error) {
    if (error instanceof Closed) throw error;
    session.message = messageOf(error);
    return undefined;
  }
}

/** How far a key moves in a view that shows `page` rows. Undefined for any other key. */
export function movementOf(key: string, page: number): number | undefined {
  const moves: [number, ...string[]][] = [
    [1, 'down', 'j'],
    [-1, 'up', 'k'],
    [page, 'pagedown', 'ctrl-f'],
    [-page, 'pageup', 'ctrl-b', 'b'],
    [Infinity, 'end', 'G'],
    [-Infinity, 'home', 'g'],
  ];
  return moves.find((move) => move.includes(key))?.[0];
}
