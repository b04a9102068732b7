import { MIXED_PATCH, toolsInPatch } from '../../../tools/hosted/index.ts';
import { denial, prefixedMcpCall, preToolUse, reading, textIn, type Host } from './host.ts';

export const codex: Host = {
  name: 'codex',
  title: 'Codex',
  moments: {
    UserPromptSubmit: 'prompt',
    PreToolUse: 'before',
    PermissionRequest: 'permission',
    PostToolUse: 'after',
    Stop: 'turn_end',
    SubagentStop: 'turn_end',
    SessionEnd: 'turn_end',
  },
  inert: [
    ...['update_plan', 'request_user_input', 'list_agent_models', 'list_mcp_resources', 'list_mcp_resource_templates'],
    ...['spawn_agent', 'wait_agent', 'close_agent', 'list_agents'].flatMap((name) => [name, `collaboration${name}`]),
  ],
  hidesFolder: true,
  translate(use) {
    switch (use.name) {
      case 'view_image':
        return reading(use, 'path');
      case 'Bash':
        return { tool: 'run_command', args: { command: textIn(use, 'command'), cwd: use.cwd } };
      case 'apply_patch': {
        const patch = textIn(use, 'command');
        const [tool = MIXED_PATCH, another] = toolsInPatch(patch);
        return { tool: another ? MIXED_PATCH : tool, args: { patch, cwd: use.cwd } };
      }
      default:
        return prefixedMcpCall(use);
    }
  },
  // An `allow` with no new input counts as a failure of the hook, and so does any member that Codex does not know.
  reply(answer) {
    if (answer.decision === 'deny') return denial(answer.reason);
    if (answer.decision === 'pass' || !answer.input) return undefined;
    return preToolUse({ permissionDecision: 'allow', updatedInput: answer.input });
  },
  outcome: ({ tool_response: output }) => ({ output }),
};
