// Where an upstream server is: the same keys in our config and in a host's .mcp.json.
import { AgentrtError } from '../core/index.ts';
import { keyed, textOf, type Field } from '../permissions/index.ts';

type Texts = Readonly<Record<string, string>>;

export type CommandTarget = {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Texts;
  readonly cwd: string;
};

/** With no scopes, those that the server asks for. With no client, one is registered at each login. */
export type OAuth = {
  readonly scopes: readonly string[];
  readonly clientId?: string;
  readonly clientSecret?: string;
  readonly redirectUri?: string;
};

export type HttpTarget = { readonly url: string; readonly headers: Texts; readonly oauth?: OAuth };

/** As written: `${NAME}` is not yet replaced, and `cwd` is relative to the config. */
export type Target = CommandTarget | HttpTarget;

export const TARGET_KEYS = ['command', 'args', 'env', 'cwd', 'url', 'headers', 'oauth'] as const;
export const OAUTH_KEYS = ['scopes', 'clientId', 'clientSecret', 'redirectUri'] as const;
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

export const isLoopback = ({ protocol, hostname }: URL): boolean =>
  protocol === 'http:' && ['localhost', '127.0.0.1', '[::1]'].includes(hostname);

function readOAuth(field: Field | undefined): OAuth | undefined {
  if (!field || field.scalar === false) return undefined;
  if (field.scalar === true) return { scopes: [] };
  if (field.scalar !== undefined) field.fail('is true, false, or lines such as "scopes: [read]"');
  const { scopes, ...texts } = keyed(field, OAUTH_KEYS);
  if (texts.clientSecret && !texts.clientId) texts.clientSecret.fail('needs a client_id beside it');
  const redirect = texts.redirectUri && URL.parse(textOf(texts.redirectUri));
  if (texts.redirectUri && !(redirect?.port && isLoopback(redirect) && redirect.hostname !== '[::1]')) {
    texts.redirectUri.fail('must be on this machine and name a port, as in http://localhost:7777/callback');
  }
  return {
    scopes: (scopes?.items() ?? []).flatMap((item) => textOf(item).split(/[\s,]+/)).filter(Boolean),
    ...Object.fromEntries(Object.entries(texts).map(([key, value]) => [key, textOf(value)])),
  };
}

export function readTarget(server: Field, fields: Partial<Record<(typeof TARGET_KEYS)[number], Field>>): Target {
  const { command, args, env, cwd, url, headers } = fields;
  if (url) {
    (command ?? args ?? env ?? cwd)?.fail('is for a server that is a command; remove it, or remove url');
    if (!/^(https?:\/\/|\$\{)/i.test(textOf(url))) url.fail('must begin with http:// or https://');
    const oauth = readOAuth(fields.oauth);
    if (oauth && Object.keys(textsOf(headers)).some((name) => name.toLowerCase() === 'authorization')) {
      fields.oauth?.fail('would replace the Authorization header; keep one of them');
    }
    // Without a login there is no such member, so that the hashes in approvals and baselines stay as they were.
    return { url: textOf(url), headers: textsOf(headers), ...(oauth && { oauth }) };
  }
  if (!command) return server.fail('needs a command or a url');
  if (textOf(command) === '') command.fail('is empty; name the program');
  (headers ?? fields.oauth)?.fail('is for a server with a url; give a command env instead');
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

/** The environment variables that a target uses. One with a default is optional. */
export function variablesOf(target: Target): { name: string; isOptional: boolean }[] {
  const found = [...JSON.stringify(target).matchAll(VARIABLE)];
  return found.map(([, name = '', fallback]) => ({ name, isOptional: fallback !== undefined }));
}

/** With `${NAME}` and `${NAME:-default}` filled in from this process's environment. `who` is for the error. */
export function filled(text: string, who: string): string {
  return text.replace(VARIABLE, (_, name: string, fallback: string | undefined) => {
    const value = fallback === undefined ? process.env[name] : process.env[name] || fallback;
    if (value !== undefined) return value;
    throw new AgentrtError('missing_variable', `${who} needs the variable ${name}; set it where agentrt runs`);
  });
}

export function expanded<Kind extends Target>(target: Kind): Kind {
  const text = JSON.stringify(target);
  return JSON.parse(text, (_, item: unknown) => (typeof item === 'string' ? filled(item, 'it') : item)) as Kind;
}
