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
} from './host.ts';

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
