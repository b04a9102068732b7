import type { Help } from '../shared/index.ts';

export const HELP: Help = {
  about: 'agentrt manifest records what agents may do in one file, and fails a change that widens it.',
  usage: [
    ['agentrt manifest generate', 'print the manifest, or write it with --out'],
    ['agentrt manifest verify', 'report all that is wider than the baseline'],
    ['agentrt manifest inspect FILE', 'check a manifest file and print it'],
    [
      "agentrt manifest explain AGENT TOOL 'JSON'",
      'say what would happen to a call with those arguments, and why; nothing runs. ' +
        'With --proxy or --gate, AGENT is a server or a client',
    ],
  ],
  flags: [
    ['--agents DIR', 'read a folder of agents; by default AGENTS_DIR, or else ./agents'],
    ['--model MODEL', "with a folder: stands for each agent's own model, as in ask --model"],
    ['--entrypoint MODULE', 'run a JavaScript module that exports agents or permissionManifest()'],
    ['--proxy FILE', 'read a config of agentrt-proxy; no server is started'],
    ['--gate FILE', 'read a config of agentrt-gate'],
    ['--out FILE', 'generate, inspect: write to this file'],
    ['--format json|yaml', 'generate, inspect: the format to print or write'],
    ['--baseline FILE', 'verify: by default permissions.baseline.json in the agents folder'],
    ['--current FILE', 'verify: compare this manifest file with the baseline'],
    ['--json', 'verify, explain: print JSON'],
    ['--sarif', 'verify: print SARIF'],
  ],
  notes: [
    'An agent that is wider than the baseline in its folder does not start. To accept a change:\n' +
      'agentrt manifest generate --out agents/permissions.baseline.json',
    'A FILE of - is stdin, or for --out stdout.',
  ],
  exitCodes: '0 done, 1 widened, 2 wrong usage, 3 cannot load',
};
