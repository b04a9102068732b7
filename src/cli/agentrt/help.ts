import type { Help } from '../shared/index.ts';

export const HELP: Help = {
  about: 'agentrt shows what agents did and what they wait for, and records your decisions. It runs no tool.',
  usage: [
    ['agentrt inbox [-list]', 'read and decide the calls that wait; -list only lists them'],
    ['agentrt web [-open]', 'the same in a browser, with runs and charts, on localhost:7790'],
    ['agentrt help COMMAND', 'one command and its flags'],
  ],
  groups: {
    Read: [
      ['agentrt runs', 'list the runs, newest first'],
      ['agentrt pending', 'print every call that waits or is in doubt'],
      ['agentrt show RUN [-step N]', "print a run and its steps, or one step's arguments and result"],
      ['agentrt events RUN [-follow]', "print a run's part of the log"],
      ['agentrt stats [-days N]', 'cost and calls by agent and day; what is stuck; caps and grants'],
    ],
    Decide: [
      ['agentrt approve RUN', 'let the call run, or add your signature to it'],
      ['agentrt approve RUN -set NAME=VALUE', 'change an argument, then approve; VALUE is JSON, or else text'],
      ['agentrt approve -all', 'approve all that the filters select, but no call in doubt'],
      ['agentrt reject RUN [-continue]', 'end the run; with -continue, the agent gets your note and carries on'],
      ['agentrt reject -all', 'reject all that the filters select, but no call in doubt'],
      ['agentrt resolve RUN -happened | -not-happened', 'say whether a call in doubt took effect; nothing runs'],
      ['agentrt cancel RUN', 'end a run, and the runs that it started'],
      ['agentrt pause', 'let no change start, approved or not'],
      ['agentrt unpause', 'end the pause; give the same -owner'],
    ],
    'Be asked less': [
      [
        "agentrt grant RUN -for 1h [-uses N] [-when 'usd: {max: 100}']",
        'approve this call, and later ones of the same agent and tool that fit',
      ],
      ['agentrt grants [-all]', 'list the standing grants, with their use'],
      ['agentrt revoke GRANT', 'end a standing grant'],
      ['agentrt suggest', 'propose auto rules for what people always approve'],
    ],
    'Name who may approve': [
      ['agentrt approvers [list]', 'list them'],
      ['agentrt approvers add NAME --ssh KEY.pub [--role ROLE]', 'add a person, or a key or role to one'],
      ['agentrt approvers add NAME --passkey TEXT', 'add a passkey that was made in agentrt web'],
      ['agentrt approvers add NAME --slack ID', "let a person answer with Slack's buttons"],
      ['agentrt approvers slack --ssh KEY.pub', 'add the key that signs for those who answer in Slack'],
      ['agentrt approvers remove NAME', 'remove a person'],
    ],
    'Approve from elsewhere': [
      ['agentrt web -notify TARGET', "say what waits: desktop, an ntfy topic's URL, or slack:CHANNEL; may be repeated"],
      ['agentrt web -origin https://NAME', 'serve a phone, through an HTTPS proxy at that lasting address'],
      [
        'agentrt serve [-announce URL]',
        'post each waiting call to URL, signed with AGENTRT_ANNOUNCE_SECRET, and take decisions signed with ' +
          'AGENTRT_DECISION_SECRET on 127.0.0.1:7787; add _FILE to either name to read the secret from a file',
      ],
    ],
    Audit: [
      [
        'agentrt verify [-from SEQ] [-to SEQ] [-head SEQ:HASH]',
        'check the log\'s hash chain; -head takes the "last checked" line of an earlier verify',
      ],
      ['agentrt verify -state', 'also check the rest of the database against the log'],
      ['agentrt verify -approvers FILE', 'also check every signature, and say who approved what'],
      ['agentrt verify -export FILE', 'check an export, with no database'],
      ['agentrt export [-cursor FILE] [-follow]', 'print the log as JSON lines; with -cursor, only what is new'],
      ['agentrt export -otlp URL [-content]', 'send runs to an OpenTelemetry collector'],
      ['agentrt prune -before DATE [-dry-run]', 'erase the stored values of runs that finished before then'],
      ['agentrt manifest', 'guard what agents may do; see agentrt manifest -help'],
    ],
    'Look after the database': [
      ['agentrt copy -to URL', 'copy a SQLite database into an empty PostgreSQL one'],
      ['agentrt migrate', 'bring a database of an earlier release up to date'],
    ],
  },
  flags: [
    [
      '-db FILE|URL',
      "the database; by default AGENTRT_DB. With neither, inbox, stats and web use the nearest project's",
    ],
    ['-json', 'print JSON'],
    ['-owner NAME', 'filter: only this agent or program'],
    ['-tool NAME', 'filter: only this tool'],
    ['-status STATUS', 'filter: only this status'],
    ['-since 2h|DATE', 'filter: only since then'],
    ['-limit N', 'print at most N; 0 is all'],
    ['-offset N', 'leave out the first N'],
    ['-full', 'print long values whole'],
    ['-yes', 'do not ask to confirm'],
    ['-approval ID', 'decide only this approval, and do not ask to confirm'],
    ['-note TEXT', 'say why'],
    [
      '-by NAME',
      'who decides. With no approvers file this is only a label: whoever can write the database can approve',
    ],
    ['-key FILE', 'the SSH key to sign with; by default AGENTRT_KEY'],
    ['-approvers FILE', 'who may approve; by default AGENTRT_APPROVERS, or else agents/approvers.yaml'],
    ['-listen [HOST:]PORT', 'where to serve'],
  ],
  notes: [
    'Flags take one dash or two. The start of an id will do, with at least 12 characters when deciding.',
    'Approving runs nothing, and there is no resume command. The consumer, which is the program that owns ' +
      'the agent, resumes the run with driver.resume(id) or gate.call().\nask and agent-runner do so by themselves.',
  ],
  exitCodes: '0 done, 1 failed or declined, 2 wrong usage',
};
