import { sanitize } from '../../core/index.ts';
import { notify, type Help } from '../shared/index.ts';

export const HELP: Help = {
  about: 'agentrt-proxy puts MCP servers behind the gate.',
  usage: [
    [
      'agentrt-proxy init --out FILE -- COMMAND [ARGUMENT]...',
      "write a config for the server that COMMAND starts, and print the entry for your MCP host's settings",
    ],
    ['agentrt-proxy init --out FILE --url URL', 'the same for a server at a URL'],
    [
      'agentrt-proxy init --out FILE --from HOST|FILE',
      'the same for the servers that a host, or its settings file, names',
    ],
    ['agentrt-proxy --config FILE', 'serve MCP on stdin and stdout'],
    [
      'agentrt-proxy pin --config FILE [[SERVER/]TOOL]...',
      'show the tools that are new or changed, and accept them once you confirm',
    ],
    ['agentrt-proxy login --config FILE [SERVER]...', 'log in to the servers that use OAuth, through a browser'],
    ['agentrt-proxy logout --config FILE [SERVER]...', 'forget their tokens'],
  ],
  flags: [
    ['--db FILE|URL', 'the database; by default AGENTRT_DB, or else .agentrt/runs.db beside the config'],
    ['--hold SECONDS', 'how long a call waits for a decision before it is answered as pending; by default 45'],
    ['--name NAME', 'init: what to call the server'],
    ['--env VARIABLE', 'init: pass this variable to COMMAND; may be repeated'],
    ["--header 'NAME: VALUE'", 'init: send this header to URL; may be repeated'],
    ['--host HOST', 'init: print the entry in the form that this host needs'],
    ['--accept HASH', 'pin: accept only the change with this hash, and do not ask to confirm'],
    ['--yes', 'pin: do not ask to confirm'],
  ],
  notes: ['HOST is claude, codex, gemini or opencode.'],
  exitCodes: '0 done, 1 failed or tools left unaccepted, 2 wrong usage',
};

export const log = (line: string): void => notify(`agentrt-proxy: ${sanitize(line)}`);

export const loadProxy = (): Promise<typeof import('../../integrations/proxy/index.ts')> =>
  import('../../integrations/proxy/index.ts');
