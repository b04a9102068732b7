import { hanging } from '../../shared/rows.ts';
import { bold } from '../../shared/style.ts';
import { read } from './pager.ts';
import type { Session } from './session.ts';

const KEYS = {
  'In the list': [
    ['j k', 'move; also the arrows, Page Up and Down, g and G'],
    ['enter', 'open the selected ones, or else this one'],
    ['right', 'open this one'],
    ['space', 'select or unselect it'],
    ['*', 'select all that are listed, or none; never a call in doubt'],
    ['n s', 'reject, as below'],
    ['/', 'search; Esc ends a search, and then a selection'],
    ['q', 'quit'],
  ],
  'When it is open': [
    ['space', 'next page; b goes back, and j and k move a row'],
    ['y', 'approve, once all of it has been shown'],
    ['n', 'reject with a note; the agent carries on'],
    ['s', 'reject, and stop the run'],
    ['e', 'amend an argument'],
    ['a', 'allow calls like it for a while'],
    ['h d', 'of a call in doubt: it happened, or it did not'],
    ['o', 'read the results that its values came from'],
    ['f', 'also show the arguments behind a diff, and the context'],
    ['q', 'back to the list'],
  ],
} as const;

export const showHelp = (session: Session): Promise<void> =>
  read(session, 'Keys', (columns) =>
    Object.entries(KEYS).flatMap(([place, keys]) => [
      bold(place),
      ...keys.flatMap(([key, effect]) => hanging(` ${key.padEnd(7)}`, effect, columns)),
    ]),
  );
