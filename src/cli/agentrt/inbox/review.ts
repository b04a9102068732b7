// One approval, or several, open to be read and decided. None is approved before every row of it has been on the screen.
import { OVERRUN_WARNING, overrunCaps } from '../../../core/index.ts';
import { getApproval, grantLines, proposeGrant } from '../../../operator/index.ts';
import { explainApproval, wholeStep, type Explanation, type InboxItem } from '../../../operator/inbox/index.ts';
import { parseWhen } from '../../../permissions/rules/index.ts';
import { approvalRows, briefRows, shortId } from '../../shared/approval-rows.ts';
import { hanging } from '../../shared/rows.ts';
import { yellow } from '../../shared/style.ts';
import { applySettings, parseSetting } from '../amend.ts';
import { stepRows } from '../step.ts';
import { decide, decideWithNote, type Choice } from './deciding.ts';
import { showHelp } from './help.ts';
import { waitedFor } from './line.ts';
import { BACK, Pager, read } from './pager.ts';
import { askLine, attempt, footer, type Backdrop, type Session } from './session.ts';

const DEFAULT_GRANT_TIME = '1h';

/** What `y` would do besides approving, and the lines that say so. */
interface Plan extends Pick<Choice, 'args' | 'grant'> {
  readonly lines: readonly string[];
}

const explain = async ({ store }: Session, { run_id: runId, id }: InboxItem): Promise<Explanation> =>
  explainApproval(store, await getApproval(store, runId, id));

/** It turns no page, so that a key which is held down cannot approve. */
async function approveIfSeen(session: Session, pager: Pager, approve: () => Promise<boolean>): Promise<boolean> {
  if (pager.isSeen) return approve();
  pager.scrollToSkipped();
  session.screen.forgetKeys();
  session.message = 'not approved: read all of it first, with space';
  return false;
}

async function amend(session: Session, backdrop: Backdrop, shown: Explanation, plan: Plan): Promise<Plan> {
  const typed = await askLine(session, backdrop, 'Amend an argument, as in usd=100; the value is JSON, or else text:');
  if (!typed) return plan;
  if (!/^[^=]+=/.test(typed)) throw new Error('write the name, = and the value, as in usd=100');
  const before = plan.args ?? (await getApproval(session.store, shown.run_id, shown.id)).args;
  const { args, lines } = applySettings(before, [parseSetting(typed)]);
  return { args, lines: [...(plan.grant ? [] : plan.lines), ...lines] };
}

async function allow(session: Session, backdrop: Backdrop, shown: Explanation, plan: Plan): Promise<Plan> {
  const time = await askLine(session, backdrop, `Allow calls like it for how long? [${DEFAULT_GRANT_TIME}]`);
  if (time === undefined) return plan;
  const rule = await askLine(session, backdrop, 'Under what rule, as in usd: {max: 100}? Enter proposes one:');
  if (rule === undefined) return plan;
  const call = { runId: shown.run_id, approvalId: shown.id, when: rule ? parseWhen([rule], 'the rule') : undefined };
  const grant = await proposeGrant(session.store, { ...call, for: time || DEFAULT_GRANT_TIME });
  return { grant, lines: grantLines(grant) };
}

async function readOrigins(session: Session, { origins }: Explanation): Promise<void> {
  const places = origins.flatMap((origin) => (origin.source === 'result' ? origin : []));
  const distinct = new Map(places.map((place) => [`${place.run_id} ${place.step_index}`, place]));
  const steps = await Promise.all(
    [...distinct.values()].map((at) => wholeStep(session.store, at.run_id, at.step_index)),
  );
  await read(session, 'Where its values came from', (columns) =>
    steps.flatMap((step) => [...stepRows(step, columns), '']),
  );
}

/** The keys that can be used on it now, with what each does. */
function keysFor(shown: Explanation, { args, grant }: Plan): Map<string, string> {
  const { status, unread, origins, in_doubt: inDoubt } = shown;
  const isOpen = status === 'pending' && unread === null;
  const canResolve = isOpen && shown.interrupted_because !== null;
  const yes = inDoubt ? 'run again' : grant ? 'approve and allow' : args ? 'approve as amended' : 'approve';
  const keys: [string, string | false][] = [
    ['h', canResolve && 'it happened'],
    ['d', canResolve && 'it did not'],
    ['y', isOpen && yes],
    ['n', isOpen && 'reject'],
    ['s', isOpen && 'stop'],
    ['e', isOpen && shown.can_amend && 'amend'],
    ['a', isOpen && shown.can_grant && 'allow'],
    ['o', origins.some(({ source }) => source === 'result') && 'origin'],
  ];
  return new Map(keys.filter((key): key is [string, string] => key[1] !== false));
}

/** Resolves when it is decided, or the person goes back. */
export async function reviewOne(session: Session, item: InboxItem): Promise<void> {
  const { screen } = session;
  let shown = await explain(session, item);
  let plan: Plan = { lines: [] };
  let full = false;
  const render = (columns: number): string[] => {
    const { call, grounds } = approvalRows(shown, { columns, full });
    return [...call, '', ...grounds, ...plan.lines.flatMap((line) => hanging('> ', line, columns, yellow))];
  };
  const pager = new Pager(screen, render);
  const backdrop: Backdrop = (bottom) =>
    pager.draw(`run ${shortId(item.run_id)}, waiting for ${waitedFor(item)}`, bottom);

  async function approve(): Promise<boolean> {
    const again = 'It may then happen TWICE. Type again and Enter to run it again:';
    if (shown.in_doubt && (await askLine(session, backdrop, again))?.toLowerCase() !== 'again') return false;
    return decide(session, backdrop, [shown], { answer: 'approve', args: plan.args, grant: plan.grant });
  }

  /** True once it is decided. */
  async function act(key: string): Promise<boolean> {
    if (key === '?') await showHelp(session);
    if (key === 'f') full = !full;
    else if (!keysFor(shown, plan).has(key)) return false;
    if (key === 'y') return approveIfSeen(session, pager, approve);
    if (key === 'n' || key === 's' || key === 'h' || key === 'd')
      return decideWithNote(session, backdrop, [shown], key);
    if (key === 'o') await readOrigins(session, shown);
    if (key === 'e' || key === 'a') plan = await (key === 'e' ? amend : allow)(session, backdrop, shown, plan);
    pager.replace(render);
    if (!pager.isSeen) pager.scrollToUnseen();
    screen.forgetKeys();
    return false;
  }

  screen.forgetKeys();
  for (let listed: string | undefined = JSON.stringify(item.signatures); ;) {
    const now = JSON.stringify(session.inbox.items.find(({ id }) => id === item.id)?.signatures) as string | undefined;
    if (now !== listed && !screen.isTooSmall) {
      [listed, shown] = [now, await explain(session, item)];
      pager.replace(render);
    }
    const by = shown.decided_by === null ? '' : ` by ${shown.decided_by}`;
    if (shown.status !== 'pending') session.message = `it no longer waits: it was ${shown.status}${by}`;
    const keys = [...keysFor(shown, plan)].map((key) => key.join(' '));
    backdrop(footer(session, [...keys, 'q back', '? help']));
    const key = await screen.next();
    if (key === undefined || pager.scroll(key)) continue;
    if (BACK.includes(key)) return void (session.message = '');
    if (await attempt(session, () => act(key))) return;
  }
}

/** True if any was decided. A call in doubt is never among them (G4). */
export async function reviewMany(session: Session, items: readonly InboxItem[]): Promise<boolean> {
  const { screen } = session;
  const explained: Explanation[] = [];
  for (const item of items) explained.push(await explain(session, item));
  const shown = explained.filter((one) => !one.in_doubt);
  const setApart = (rows: string[]): string[] => (rows.length > 1 ? [...rows, ''] : rows);
  const overruns = overrunCaps(shown.flatMap(({ caps }) => caps));
  const pager = new Pager(screen, (columns) => [
    ...overruns.flatMap((sentence) => [...hanging('', `${OVERRUN_WARNING} ${sentence}`, columns, yellow), '']),
    ...shown.flatMap((one) => setApart(briefRows(one, columns))),
  ]);
  const backdrop: Backdrop = (bottom) => pager.draw(`${shown.length} selected`, bottom);

  async function act(key: string): Promise<boolean> {
    if (key === '?') await showHelp(session);
    if (key === 'n' || key === 's') return decideWithNote(session, backdrop, shown, key);
    return key === 'y' && approveIfSeen(session, pager, () => decide(session, backdrop, shown, { answer: 'approve' }));
  }

  screen.forgetKeys();
  for (;;) {
    backdrop(footer(session, [`y approve all ${shown.length}`, 'n reject', 's stop', 'q back', '? help']));
    const key = await screen.next();
    if (key === undefined || pager.scroll(key)) continue;
    if (BACK.includes(key)) return false;
    if (await attempt(session, () => act(key))) return true;
  }
}
