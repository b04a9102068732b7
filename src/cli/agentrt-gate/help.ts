import type { Help } from '../shared/index.ts';

export const DEFAULT_CONFIG = 'gate.yaml';
export const DEFAULT_PORT = '7791';

export const HELP: Help = {
  about: 'agentrt-gate serves the gate over HTTP, for agents in any language.',
  usage: [
    ['agentrt-gate init', 'write a config to start from'],
    ['agentrt-gate client add NAME', 'print a new token, once, and keep its hash in the config'],
    ['agentrt-gate client remove NAME', 'take a client out of the config'],
    ['agentrt-gate', 'serve until it is stopped'],
  ],
  flags: [
    ['--config FILE', `the config; by default ${DEFAULT_CONFIG}`],
    ['--db FILE|URL', 'the database; by default AGENTRT_DB, or else .agentrt/runs.db beside the config'],
    ['--listen [HOST:]PORT', `where to serve; by default 127.0.0.1:${DEFAULT_PORT}`],
    ['--tool TOOL', 'client add: give it only this tool; may be repeated'],
    ['--another', 'client add: give a known client a second token'],
  ],
  notes: ['On SIGTERM it finishes the requests under way. Set AGENTRT_METRICS_TOKEN to serve /metrics.'],
  exitCodes: '0 done, 1 failed, 2 wrong usage',
};
