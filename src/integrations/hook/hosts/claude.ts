import { basename, dirname, join, resolve } from 'node:path';
import { isWithin } from '../../../disk/index.ts';
import { plainPath, realPath } from '../../../tools/hosted/index.ts';
import {
  denial,
  looking,
  prefixedMcpCall,
  preToolUse,
  reading,
  replacing,
  textIn,
  writing,
  type Host,
  type ToolUse,
} from './host.ts';

/** A large result is saved beside the transcript, and a background job's output in Claude Code's temporary folder. */
function readsOwnOutput({ name, input: { file_path: spelled }, event, cwd }: ToolUse, root: string): boolean {
  const { session_id: session, transcript_path: transcript } = event;
  if (name !== 'Read' || typeof spelled !== 'string' || typeof session !== 'string') return false;
  if (typeof transcript !== 'string' || !spelled.startsWith('/') || !spelled.includes(`/${session}/`)) return false;
  const file = realPath(resolve(root, plainPath(root, cwd, spelled)));
  const jobs = `/claude-${process.getuid?.()}/${basename(dirname(transcript))}/${session}/tasks`;
  const isResult = dirname(file) === join(realPath(dirname(transcript)), session, 'tool-results');
  return !isWithin(root, file) && (isResult || (dirname(file).endsWith(jobs) && file.endsWith('.output')));
}

export const claude: Host = {
  name: 'claude',
  title: 'Claude Code',
  moments: {
    UserPromptSubmit: 'prompt',
    PreToolUse: 'before',
    PostToolUse: 'after',
    PostToolUseFailure: 'after',
    Stop: 'turn_end',
    SubagentStop: 'turn_end',
    SessionEnd: 'turn_end',
  },
  inert: [
    ...['Agent', 'Task', 'ListAgents', 'ToolSearch', 'AskUserQuestion', 'EnterPlanMode', 'ExitPlanMode'],
    ...['TodoWrite', 'TaskCreate', 'TaskGet', 'TaskList', 'TaskUpdate', 'TaskOutput', 'TaskStop', 'ReportFindings'],
  ],
  keepsFolder: true,
  readsOwnOutput,
  translate(use) {
    switch (use.name) {
      case 'Read':
        return reading(use);
      case 'Write':
        return writing(use);
      case 'Edit':
        return replacing(use, 'replace_all');
      case 'Glob':
        return looking(use, 'list_files', { path: 'path', glob: 'pattern' });
      case 'Grep':
        return looking(use, 'grep', { path: 'path', glob: 'glob', pattern: 'pattern' });
      case 'Bash':
      case 'Monitor':
        return { tool: 'run_command', args: { command: textIn(use, 'command'), cwd: use.cwd } };
      case 'WebFetch':
        return { tool: 'fetch_url', args: { url: textIn(use, 'url') } };
      default:
        return prefixedMcpCall(use);
    }
  },
  reply(answer) {
    if (answer.decision === 'pass') return undefined;
    if (answer.decision === 'deny') return denial(answer.reason);
    return preToolUse({ permissionDecision: 'allow', updatedInput: answer.input });
  },
  outcome: ({ error, is_interrupt: isInterrupt, tool_response: output }) =>
    error === undefined ? { output } : { error, wasInterrupted: isInterrupt === true },
};
