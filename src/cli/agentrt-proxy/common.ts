import { sanitize } from '../../core/index.ts';
import { notify } from '../shared/index.ts';

export const HELP = `agentrt-proxy: the gate in front of MCP servers

Usage:
  agentrt-proxy init --out FILE [--name NAME] [--env VARIABLE]... -- COMMAND [ARGUMENT]...
  agentrt-proxy init --out FILE [--name NAME] [--header 'NAME: VALUE']... --url URL
  agentrt-proxy init --out FILE --from claude|codex|gemini|opencode|SETTINGS_FILE
      Writes a config with each tool pinned and an effect proposed, and prints the
      entry for the host's settings. --db PATH goes into that entry, and
      --host claude|codex|gemini|opencode chooses its form.

  agentrt-proxy --config FILE [--db PATH] [--hold SECONDS]
      Serves MCP on stdin and stdout. A call that waits for approval is held for
      --hold seconds (45), then answered as pending. The database is AGENTRT_DB,
      or else .agentrt/runs.db beside the config.

  agentrt-proxy pin --config FILE [--accept HASH | --yes] [[SERVER/]TOOL]...
      Shows the tools that are new or changed, and accepts them once you confirm.

  agentrt-proxy login|logout --config FILE [SERVER]...
      Logs in to the servers that have oauth, through a browser; or forgets their tokens.

Exit codes: 0 done, 1 error or tools left unaccepted, 2 usage.`;

export const log = (line: string): void => notify(`agentrt-proxy: ${sanitize(line)}`);

export const loadProxy = (): Promise<typeof import('../../integrations/proxy/index.ts')> =>
  import('../../integrations/proxy/index.ts');
