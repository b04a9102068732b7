// Where an upstream server is: the same keys in our config and in a host's .mcp.json.
import { AgentrtError } from '../core/index.ts';
import { textOf, type Field } from '../permissions/index.ts';

type Texts = Readonly<Record<string, string>>;

/** As written: `${NAME}` is not yet replaced, and `cwd` is relative to the config. */
export type Target =
  | { readonly command: string; readonly args: readonly string[]; readonly env: Texts; readonly cwd: string }
  | { readonly url: string; readonly headers: Texts };

export const TARGET_KEYS = ['command', 'args', 'env', 'cwd', 'url', 'headers'] as const;
const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** A field's text, untrimmed. A number is refused, because one such as 1.10 would be read as 1.1. */
function exactText(field: Field): string {
  const { scalar } = field;
  if (typeof scalar === 'string') return scalar;
  if (typeof scalar === 'boolean' || Number.isSafeInteger(scalar)) return textOf(field);
  return field.fail('expected text; put the value in quotes');
}

const textsOf = (map: Field | undefined): Texts =>
  Object.fromEntries((map?.entries() ?? []).map(([name, value]) => [name, exactText(value)]));

export function readTarget(server: Field, fields: Partial<Record<(typeof TARGET_KEYS)[number], Field>>): Target {
  const { command, args, env, cwd, url, headers } = fields;
  if (url) {
    (command ?? args ?? env ?? cwd)?.fail('is for a server that is a command; remove it, or remove url');
    if (!/^(https?:\/\/|\$\{)/i.test(textOf(url))) url.fail('must begin with http:// or https://');
    return { url: textOf(url), headers: textsOf(headers) };
  }
  if (!command) return server.fail('needs a command or a url');
  headers?.fail('is for a server with a url; give a command env instead');
  if (typeof args?.scalar === 'string' && /\s/.test(args.scalar)) {
    args.fail('could be one argument or several; write a list, as in ["-y", "server"]');
  }
  return {
    command: textOf(command),
    args: (args?.items() ?? []).map(exactText),
    env: textsOf(env),
    cwd: cwd ? textOf(cwd) : '.',
  };
}

/** The environment variables that a target uses with no default. */
export function variablesOf(target: Target): string[] {
  const found = [...JSON.stringify(target).matchAll(VARIABLE)];
  return found.flatMap(([, name = '', fallback]) => (fallback === undefined ? [name] : []));
}

/** With `${NAME}` and `${NAME:-default}` filled in from this process's environment. `who` is for the error. */
export function filled(text: string, who: string): string {
  return text.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
    const value = fallback === undefined ? process.env[name] : process.env[name] || fallback;
    if (value !== undefined) return value;
    throw new AgentrtError('missing_variable', `${who} needs the variable ${name}; set it where agentrt runs`);
  });
}

export function expanded(target: Target): Target {
  const text = JSON.stringify(target);
  return JSON.parse(text, (_, item: unknown) => (typeof item === 'string' ? filled(item, 'it') : item)) as Target;
}
