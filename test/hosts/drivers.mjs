// How each real CLI is started against a scripted model on loopback, and that model's side of the wire.
import { join } from 'node:path';

const sse = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
const textOf = (content) => (typeof content === 'string' ? content : JSON.stringify(content));

const claude = {
  package: '@anthropic-ai/claude-code@2.1.358',
  program: (folder) => [join(folder, `node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`)],
  // In this mode a headless run refuses whatever would have been a prompt.
  args: ['-p', 'PROMPT', '--permission-mode', 'manual'],
  env: (url) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'made-up',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
  }),
  home: () => ({}),
  results: ({ messages = [] }) =>
    messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === 'tool_result')
      .map(({ content }) => textOf(content)),
  reply(call, id) {
    const message = { id, type: 'message', role: 'assistant', model: 'm', content: [] };
    const [block, delta] = call
      ? [
          { type: 'tool_use', id, name: call.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: 'done' },
        ];
    return sse([
      { type: 'message_start', message: { ...message, usage: { input_tokens: 1, output_tokens: 1 } } },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 1 } },
      { type: 'message_stop' },
    ]);
  },
  shell: (command) => ({ name: 'Bash', input: { command } }),
  shellIn: (folder, command) => [claude.shell(`cd ${folder}`), claude.shell(command)],
  read: (path) => ({ name: 'Read', input: { file_path: path } }),
  write: (path, content) => ({ name: 'Write', input: { file_path: path, content } }),
  edit: (path, old, text) => ({ name: 'Edit', input: { file_path: path, old_string: old, new_string: text } }),
  mcp: (server, tool, input) => [
    { name: 'ToolSearch', input: { query: `select:mcp__${server}__${tool}` } },
    { name: `mcp__${server}__${tool}`, input },
  ],
};

const patch = (...lines) => ({ name: 'apply_patch', text: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });

const codex = {
  package: '@openai/codex@0.177.3',
  program: (folder) => [process.execPath, join(folder, 'node_modules/@openai/codex/bin/codex.js')],
  // The flag stands for the person's review of the hooks, which only an interactive start offers.
  args: ['exec', '-s', 'workspace-write', '--dangerously-bypass-hook-trust', 'PROMPT'],
  env: () => ({ STANDIN_KEY: 'made-up' }),
  home: (url, root) => ({
    '.codex/config.toml': `model = "gpt-5.5"
model_provider = "standin"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
daemon_auto_start = false
[model_providers.standin]
name = "standin"
base_url = "${url}/v1"
env_key = "STANDIN_KEY"
wire_api = "responses"
[projects."${root}"]
trust_level = "trusted"
`,
  }),
  results: ({ input = [] }) => input.filter(({ type }) => /_output$/.test(type)).map(({ output }) => textOf(output)),
  reply(call, id) {
    const { name, namespace, text, input } = call ?? {};
    const item = !call
      ? { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'done' }] }
      : text
        ? { type: 'custom_tool_call', call_id: id, name, input: text }
        : { type: 'function_call', call_id: id, name, namespace, arguments: JSON.stringify(input) };
    return sse([
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id } },
    ]);
  },
  shell: (cmd, workdir) => ({ name: 'exec_command', input: { cmd, workdir, yield_time_ms: 30_000, login: false } }),
  shellIn: (folder, command) => [codex.shell(command, folder)],
  // Its one tool that reads a file.
  read: (path) => ({ name: 'view_image', input: { path } }),
  write: (path, content) => patch(`*** Add File: ${path}`, `+${content}`),
  edit: (path, old, text) => patch(`*** Update File: ${path}`, '@@', `-${old}`, `+${text}`),
  patch,
  mcp: (server, name, input) => [{ name: name.replaceAll('-', '_'), namespace: `mcp__${server}`, input }],
};

const gemini = {
  package: '@google/gemini-cli@0.72.0',
  program: (folder) => [process.execPath, join(folder, 'node_modules/.bin/gemini')],
  args: ['-p', 'PROMPT', '-m', 'gemini-2.5-pro', '--approval-mode', 'yolo'],
  env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'made-up', GEMINI_CLI_NO_RELAUNCH: 'true' }),
  home: (url, root) => ({
    '.gemini/trustedFolders.json': JSON.stringify({ [root]: 'TRUST_FOLDER' }),
    '.gemini/settings.json': JSON.stringify({
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    }),
  }),
  results: ({ contents = [] }) =>
    contents
      .flatMap(({ parts }) => parts)
      .filter(({ functionResponse }) => functionResponse)
      .map(({ functionResponse: { response } }) => textOf(response.output ?? response.error ?? response)),
  reply(call, id) {
    const part = call ? { functionCall: { id, name: call.name, args: call.input } } : { text: 'done' };
    return `data: ${JSON.stringify({ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] })}\n\n`;
  },
  shell: (command, folder) => ({ name: 'run_shell_command', input: { command, dir_path: folder } }),
  shellIn: (folder, command) => [gemini.shell(command, folder)],
  read: (path) => ({ name: 'read_file', input: { file_path: path } }),
  write: (path, content) => ({ name: 'write_file', input: { file_path: path, content } }),
  edit: (path, old, text) => ({
    name: 'replace',
    input: { file_path: path, instruction: 'Change it', old_string: old, new_string: text },
  }),
  mcp: (server, tool, input) => [{ name: `mcp_${server}_${tool}`, input }],
};

export const DRIVERS = { claude, codex, gemini };
