import { isObject } from '../../../core/index.ts';
import { Denial } from '../../../permissions/index.ts';
import { looking, reading, replacing, textIn, writing, type Host, type ToolUse } from './host.ts';

/** As Gemini CLI finds them. */
function urlsIn(use: ToolUse): string | string[] {
  const words = `${textIn(use, 'url', '')} ${textIn(use, 'prompt', '')}`.split(/\s+/);
  const [url, ...others] = new Set(words.filter((word) => word.includes('://')));
  if (url === undefined) throw new Denial('web_fetch needs a URL that begins with http:// or https://');
  return others.length > 0 ? [url, ...others] : url;
}

export const gemini: Host = {
  name: 'gemini',
  title: 'Gemini CLI',
  moments: {
    BeforeAgent: 'prompt',
    BeforeTool: 'before',
    AfterTool: 'after',
    AfterAgent: 'turn_end',
    SessionEnd: 'turn_end',
  },
  inert: [
    ...[
      'invoke_agent',
      'complete_task',
      'ask_user',
      'update_topic',
      'write_todos',
      'enter_plan_mode',
      'exit_plan_mode',
    ],
    ...['list_background_processes', 'read_background_output', 'list_mcp_resources'],
  ],
  translate(use) {
    const { mcp_context: mcp } = use.event;
    if (isObject(mcp) && typeof mcp['server_name'] === 'string' && typeof mcp['tool_name'] === 'string') {
      return { tool: `${mcp['server_name']}/${mcp['tool_name']}`, args: use.input };
    }
    switch (use.name) {
      case 'read_file':
        return reading(use);
      case 'write_file':
        return writing(use);
      case 'replace':
        return replacing(use, 'allow_multiple');
      case 'list_directory':
        return looking(use, 'list_files', { path: 'dir_path' });
      case 'glob':
        return looking(use, 'list_files', { path: 'dir_path', glob: 'pattern' });
      case 'grep_search':
        return looking(use, 'grep', { path: 'dir_path', glob: 'include_pattern', pattern: 'pattern' });
      case 'read_many_files':
        throw new Denial('read_many_files cannot be held to permissions.read; use read_file for each file');
      case 'run_shell_command':
        return {
          tool: 'run_command',
          args: { command: textIn(use, 'command'), cwd: use.path(textIn(use, 'dir_path', '.')) },
        };
      case 'web_fetch':
        return { tool: 'fetch_url', args: { url: urlsIn(use) } };
      default:
        return undefined;
    }
  },
  reply(answer) {
    if (answer.decision === 'pass') return {};
    if (answer.decision === 'deny') return { decision: 'deny', reason: answer.reason };
    return { decision: 'allow', ...(answer.input && { hookSpecificOutput: { tool_input: answer.input } }) };
  },
  outcome({ tool_response: response }) {
    const { error, llmContent: output } = isObject(response) ? response : {};
    return error ? { error: isObject(error) ? error['message'] : error } : { output };
  },
};
