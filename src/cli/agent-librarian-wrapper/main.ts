#!/usr/bin/env node
import { messageOf, sanitize } from '../../core/index.ts';
import type { Action } from '../../librarian/index.ts';
import {
  checkValue,
  propose,
  run,
  SENSITIVITIES,
  writeRecords,
  writeStateDraft,
  type Outcome,
  type Proposal,
} from '../../librarian/wrapper/index.ts';
import { openStore } from '../../store/index.ts';
import { ACTION_FLAGS, ACTION_FLAGS_HELP, actionOf, show, withProgress } from '../agent-librarian/action.ts';
import {
  answeredAbout,
  notify,
  notOneOf,
  parseArguments,
  printJson,
  runProgram,
  UsageError,
  type Flags,
  type Help,
} from '../shared/index.ts';

const HELP: Help = {
  about: 'agent-librarian-wrapper runs agent-librarian only after its exact command is approved.',
  usage: [
    ['agent-librarian-wrapper propose ACTION', 'print, as JSON, what would run and what it would read and write'],
    [
      'agent-librarian-wrapper run ACTION --approve-exact COMMAND',
      "run it, if COMMAND is the proposal's exact_command, character for character",
    ],
  ],
  flags: [
    ...ACTION_FLAGS_HELP,
    [
      '--sensitivity CLASS',
      'synthetic-public or private-local, which may run; work-internal or unclear, which may not. ' +
        'By default synthetic-public if every path is under ./examples, or else unclear',
    ],
    ['--state-out FILE', 'propose: also write a draft of the runtime state'],
    ['--records-out DIR', 'run: write runtime-state.json, approval-log.json and execution-record.json'],
    ['--db FILE|URL', 'run: record the run in this database, where agentrt shows it'],
  ],
  notes: [
    'ACTION is "catalog SOURCE --out DIR", "validate DIR" or "report DIR". Nothing is recorded unless a flag asks for it.',
  ],
  exitCodes: 'that of agent-librarian, or 2 if the command was refused',
};

const FLAGS = {
  ...ACTION_FLAGS,
  sensitivity: 'text',
  'state-out': 'text',
  'approve-exact': 'text',
  'records-out': 'text',
  db: 'text',
} as const;
const NOT_FOR = { propose: ['approve-exact', 'records-out', 'db'], run: ['state-out'] };

function readRequest([mode, ...words]: string[], flags: Flags<typeof FLAGS>): { action: Action; proposal: Proposal } {
  if (mode !== 'propose' && mode !== 'run') throw notOneOf(['propose', 'run'], mode);
  const stray = NOT_FOR[mode].find((flag) => flag in flags);
  if (stray) throw new UsageError(`${mode} takes no --${stray}`);
  const sensitivity = SENSITIVITIES.find((known) => known === flags.sensitivity);
  if (sensitivity !== flags.sensitivity) throw new UsageError(`--sensitivity is one of ${SENSITIVITIES.join(', ')}`);
  const action = actionOf(words, flags);
  return { action, proposal: propose(action, sensitivity) };
}

function pathFor(flag: string, path: string | undefined): string | undefined {
  if (path === '') throw new UsageError(`${flag} needs a path`);
  return path && checkValue(path);
}

/** Finds `--records-out` among arguments that may not parse, so that their refusal is recorded too. */
function recordsFolderIn(argv: readonly string[]): string | undefined {
  const at = argv.findLastIndex((word) => /^--?records-out(=|$)/.test(word));
  if (at < 0 || argv[0] === 'propose') return undefined;
  return pathFor('--records-out', /=(.*)/s.exec(argv[at] ?? '')?.[1] ?? argv[at + 1]);
}

async function runApproved(action: Action, proposal: Proposal, flags: Flags<typeof FLAGS>): Promise<number> {
  const records = pathFor('--records-out', flags['records-out']);
  // Written first, so that nothing runs unrecorded and a crash cannot leave an earlier run's records standing.
  if (records) writeRecords(records, proposal);
  let outcome: Outcome;
  let store;
  try {
    store = await openStore(flags.db ?? ':memory:');
    const options = { store, approveExact: flags['approve-exact'], by: process.env['USER'] || 'operator' };
    outcome = await withProgress((onProgress) => run(action, proposal, { ...options, onProgress }));
  } catch (error) {
    outcome = { status: store ? 'interrupted' : 'refused', reason: messageOf(error) };
  } finally {
    await store?.close();
  }

  if (outcome.status === 'executed') {
    if (proposal.sensitivity === 'private-local') notify(`warning: ${proposal.sensitivity_warning}`);
    show(outcome.performed);
  } else {
    notify(`error: ${sanitize(outcome.reason)}`);
  }
  if (flags.db !== undefined && outcome.runId) notify(`recorded as run ${outcome.runId}`);
  if (records) writeRecords(records, proposal, outcome);
  return outcome.status === 'executed' ? outcome.performed.exitCode : 2;
}

void runProgram({
  name: 'agent-librarian-wrapper',
  exitCodeFor: () => 2,
  async main(argv) {
    let request;
    try {
      const { flags, words } = parseArguments(argv, FLAGS, { once: true });
      if (answeredAbout(flags, HELP, words)) return 0;
      request = { ...readRequest(words, flags), mode: words[0], flags };
    } catch (error) {
      const records = recordsFolderIn(argv);
      if (records) writeRecords(records, undefined, { status: 'refused', reason: messageOf(error) });
      throw error;
    }
    const { mode, action, proposal, flags } = request;
    if (mode === 'run') return runApproved(action, proposal, flags);
    const stateFile = pathFor('--state-out', flags['state-out']);
    if (stateFile) writeStateDraft(stateFile, proposal);
    printJson(proposal);
    return 0;
  },
});
