// The settings of each host that turn the hook off, or keep it from working.
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { isList, isObject, messageOf } from '../../../core/index.ts';
import { isWithin, readText } from '../../../disk/index.ts';
import { realPath } from '../../../tools/hosted/index.ts';
import type { HostName } from '../hosts/index.ts';
import { SETTINGS_FILES } from './entries.ts';
import { parseSettings, valueAt, type Placed } from './settings-file.ts';

export interface Switches {
  /** Each keeps the hook from running. */
  readonly off: string[];
  readonly warnings: string[];
  /** Where the host's own sandbox is off, how to turn it on. */
  readonly ownSandboxOff?: string | undefined;
}

/** A host's files of settings, the one that counts first. */
class Layers {
  readonly problems: string[] = [];
  readonly #files: [file: string, settings: unknown][];

  constructor(files: readonly string[]) {
    this.#files = files.map((file) => {
      try {
        const text = readText(file);
        return [file, file.endsWith('.toml') ? parseToml(text) : parseSettings(text, file)];
      } catch (error) {
        this.problems.push(`${file} cannot be read: ${messageOf(error).split('\n')[0]}`);
        return [file, {}];
      }
    });
  }

  /** The value that counts, and where it is set. */
  get(...path: string[]): { value: unknown; file?: string } {
    const [file, settings] = this.#files.find(([, each]) => valueAt(each, path) !== undefined) ?? [];
    return { value: valueAt(settings, path), ...(file && { file }) };
  }

  /** A sentence, if the setting has this value. */
  says(key: string, unwanted: unknown): string[] {
    const { value, file } = this.get(...key.split('.'));
    return value === unwanted ? [`${key} is ${JSON.stringify(value)} in ${file}`] : [];
  }
}

const isMac = process.platform === 'darwin';
const foldersFrom = (folder: string): string[] =>
  folder === dirname(folder) ? [folder] : [folder, ...foldersFrom(dirname(folder))];

function claude(root: string, _: readonly Placed[], hasOurSandbox: boolean): Switches {
  const home = process.env['CLAUDE_CONFIG_DIR'];
  const managed = join(isMac ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code', 'managed-settings.json');
  const own = ['settings.local.json', 'settings.json'].map((name) => join(root, '.claude', name));
  const layers = new Layers([managed, ...own, join(home ?? join(homedir(), '.claude'), 'settings.json')]);
  const state = new Layers([join(home ?? homedir(), '.claude.json')]);
  const isTrusted = foldersFrom(root).some(
    (folder) => state.get('projects', folder, 'hasTrustDialogAccepted').value === true,
  );
  const variables = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'].filter((name) =>
    /^(1|true)$/.test(process.env[name] ?? String(layers.get('env', name).value)),
  );
  const ownSandbox = layers.says('sandbox.enabled', true);
  return {
    off: [
      ...layers.problems,
      ...layers.says('disableAllHooks', true),
      ...layers.says('allowManagedHooksOnly', true),
      ...variables.map((name) => `${name} is set`),
    ],
    warnings: [
      ...(isTrusted
        ? []
        : ['Claude Code will ask whether to trust this folder; until you do, an interactive session runs no hook']),
      ...(hasOurSandbox
        ? ownSandbox.map((setting) => `${setting}, and our sandbox may not start within that one`)
        : []),
    ],
    ownSandboxOff: ownSandbox.length > 0 ? undefined : 'set sandbox.enabled to true in its settings',
  };
}

function codex(root: string, handlers: readonly Placed[]): Switches {
  const user = join(process.env['CODEX_HOME'] ?? join(homedir(), '.codex'), 'config.toml');
  const layers = new Layers([
    '/etc/codex/requirements.toml',
    join(root, '.codex/config.toml'),
    user,
    '/etc/codex/config.toml',
  ]);
  const own = new Layers([user]);
  const trust = foldersFrom(root)
    .map((folder) => own.get('projects', folder, 'trust_level').value)
    .find(Boolean);
  const states = handlers.map(({ event, group, index }) => {
    const name = event.replace(/(?<=.)[A-Z]/g, '_$&').toLowerCase();
    return own.get('hooks', 'state', `${join(root, SETTINGS_FILES.codex)}:${name}:${group}:${index}`).value;
  });
  return {
    off: [
      ...layers.problems,
      ...layers.says('features.hooks', false),
      ...layers.says('allow_managed_hooks_only', true),
      ...(trust === 'trusted' ? [] : ['Codex does not trust this folder; start codex here, and trust it']),
      ...(states.every((state) => valueAt(state, ['trusted_hash']))
        ? []
        : [
            'Codex skips hooks that you have not reviewed, without a word; start codex here, and trust them when it asks',
          ]),
      ...(states.some((state) => valueAt(state, ['enabled']) === false)
        ? [`one of our hooks has enabled = false under hooks.state in ${user}`]
        : []),
    ],
    warnings: [],
    ownSandboxOff: layers.says('sandbox_mode', 'danger-full-access').map((setting) => `change that ${setting}`)[0],
  };
}

function gemini(root: string, handlers: readonly Placed[]): Switches {
  const home = join(process.env['GEMINI_CLI_HOME'] ?? homedir(), '.gemini');
  const system =
    process.env['GEMINI_CLI_SYSTEM_SETTINGS_PATH'] ??
    join(isMac ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli', 'settings.json');
  const files = [system, join(root, SETTINGS_FILES.gemini), join(home, 'settings.json')];
  const layers = new Layers(files);
  const names = handlers.map(({ handler }) => valueAt(handler, ['name']) ?? valueAt(handler, ['command']));
  // The lists of all the files add up.
  const disabling = files.filter((file) => {
    const { value } = new Layers([file]).get('hooksConfig', 'disabled');
    return isList(value) && value.some((name) => names.includes(name));
  });
  const { value: folders } = new Layers([
    process.env['GEMINI_CLI_TRUSTED_FOLDERS_PATH'] ?? join(home, 'trustedFolders.json'),
  ]).get();
  const [nearest] = Object.entries(isObject(folders) ? folders : {})
    .filter(([folder, level]) => isWithin(realPath(level === 'TRUST_PARENT' ? dirname(folder) : folder), root))
    .sort(([a], [b]) => b.length - a.length);
  const isTrusted =
    process.env['GEMINI_CLI_TRUST_WORKSPACE'] === 'true' ||
    layers.get('security', 'folderTrust', 'enabled').value === false ||
    (nearest && nearest[1] !== 'DO_NOT_TRUST');
  return {
    off: [
      ...layers.problems,
      ...layers.says('hooksConfig.enabled', false),
      ...disabling.map((file) => `hooksConfig.disabled names our hook in ${file}`),
      ...(isTrusted
        ? []
        : ['Gemini CLI runs no hook in a folder that it does not trust; start gemini here, and trust it']),
    ],
    warnings: [],
    ownSandboxOff:
      layers.get('tools', 'sandbox').value || process.env['GEMINI_SANDBOX'] ? undefined : 'start it with --sandbox',
  };
}

export const SWITCHES: Record<
  HostName,
  (root: string, handlers: readonly Placed[], hasOurSandbox: boolean) => Switches
> = { claude, codex, gemini };

/** What no file shows: how to start each host, and the flags that leave the hook out. */
export const STARTING: Record<HostName, string> = {
  claude: 'Start it in this folder with: claude\n--bare and --safe-mode leave the hook out.',
  codex: 'Start it in this folder with: codex\n--disable hooks leaves the hook out.',
  gemini:
    "Start it in this folder with: gemini --approval-mode yolo\nNo hook can skip Gemini CLI's own prompts; that mode does, and the hook still judges every call. --skip-trust leaves the hook out.",
};
