import { userInfo } from 'node:os';
import { AgentrtError, type ActorMembers, type Observer } from '../core/index.ts';

const MAX_LABEL_CHARACTERS = 200;
const MAX_NOTE_CHARACTERS = 4000;

export interface Attribution {
  /** Who does it. Unless they sign, this is a label, which the log marks as unverified. */
  readonly by: string;
  readonly note?: string | undefined;
  readonly observer?: Observer | undefined;
}

/** Throws `invalid_argument` for a label or note that could not be recorded exactly. */
export function checkAttribution({ by, note = '' }: Attribution): void {
  const fits = (text: unknown, most: number): boolean =>
    typeof text === 'string' && text.length <= most && !/[\0\p{Cs}]/u.test(text);
  if (by === '' || !fits(by, MAX_LABEL_CHARACTERS)) {
    throw new AgentrtError('invalid_argument', `by must name who decides, in 1 to ${MAX_LABEL_CHARACTERS} characters`);
  }
  if (!fits(note, MAX_NOTE_CHARACTERS)) {
    throw new AgentrtError('invalid_argument', `a note is text of at most ${MAX_NOTE_CHARACTERS} characters`);
  }
}

/** From the system, and not from a variable that anyone can set. A container's user may have a number and no name. */
function accountName(): string {
  try {
    return userInfo().username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}

export const actorOf = (by: string, verified = false): ActorMembers => ({ by, verified, account: accountName() });
