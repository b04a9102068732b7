// One server's entry in a host's settings, in our terms.
import { OAUTH_KEYS, readTarget, TARGET_KEYS, type Endpoint, type Target } from '../../../mcp/index.ts';
import { fieldFrom, keyed, numberOf, textOf, type Field } from '../../../permissions/index.ts';
import type { Host } from './proxy-entry.ts';

export interface Imported extends Endpoint {
  /** Whether the host was told to keep this tool from the model. */
  readonly hides?: ((tool: string) => boolean) | undefined;
  readonly timeoutSeconds?: number | undefined;
}

const OTHER_NAMES = ['serverUrl', 'httpUrl', 'httpHeaders', 'environment', 'type', 'disabled', 'enabled'] as const;
const CODEX_KEYS = ['envVars', 'envHttpHeaders', 'bearerTokenEnvVar', 'scopes', 'toolTimeoutSec'] as const;
const FILTERS = ['enabledTools', 'disabledTools', 'includeTools', 'excludeTools'] as const;
const KEYS = [...TARGET_KEYS, ...OTHER_NAMES, ...CODEX_KEYS, ...FILTERS, 'timeout'] as const;

type Fields = Partial<Record<(typeof KEYS)[number], Field>>;

export const nameFrom = (text: string): string => text.replace(/[^\w.-]+/g, '-').slice(0, 64) || 'server';

const variable = (name: string): string => `\${${name}}`;

/** Hosts keep much else under `oauth`. A token that they have stored is theirs, and is not read. */
function oauthOf({ oauth, scopes }: Fields, skip: (key: string) => void): Field | undefined {
  if (oauth?.scalar !== undefined) return oauth.scalar === true ? oauth : undefined;
  if (!oauth && !scopes) return undefined;
  const { enabled, callbackPort, scope, ...known } = keyed(
    oauth,
    [...OAUTH_KEYS, 'enabled', 'callbackPort', 'scope'],
    skip,
  );
  if (enabled?.scalar === false) return undefined;
  const textAt = (field: Field | undefined): string | undefined => field && textOf(field);
  return fieldFrom({
    scopes: (known.scopes ?? scope ?? scopes)?.items().map(textOf),
    clientId: textAt(known.clientId),
    clientSecret: textAt(known.clientSecret),
    redirectUri: callbackPort ? `http://localhost:${numberOf(callbackPort)}/callback` : textAt(known.redirectUri),
  });
}

/** Codex names the variables to pass on in keys of their own. */
function withCodexVariables(target: Target, { envVars, envHttpHeaders, bearerTokenEnvVar }: Fields): Target {
  if ('url' in target) {
    const named = (envHttpHeaders?.entries() ?? []).map(([header, name]) => [header, variable(textOf(name))] as const);
    const bearer = bearerTokenEnvVar && { Authorization: `Bearer ${variable(textOf(bearerTokenEnvVar))}` };
    return { ...target, headers: { ...target.headers, ...Object.fromEntries(named), ...bearer } };
  }
  const names = (envVars?.items() ?? []).map((item) =>
    textOf(item.scalar === undefined ? (keyed(item, ['name'], () => {}).name ?? item) : item),
  );
  // Codex starts a server whether or not they are set.
  return {
    ...target,
    env: { ...Object.fromEntries(names.map((name) => [name, variable(`${name}:-`)])), ...target.env },
  };
}

function targetOf(entry: Field, fields: Fields, skip: (key: string) => void): Target {
  // opencode has the program and its arguments in one list.
  const [program, ...words] = fields.command?.isList ? fields.command.items() : [];
  const target = readTarget(entry, {
    ...fields,
    ...(program && { command: program, args: fieldFrom(words.map(({ scalar }) => scalar)) }),
    env: fields.env ?? fields.environment,
    url: fields.httpUrl ?? fields.url ?? fields.serverUrl,
    headers: fields.headers ?? fields.httpHeaders,
    oauth: oauthOf(fields, (key) => skip(`oauth.${key}`)),
  });
  return withCodexVariables(target, fields);
}

function hiderOf({ enabledTools, disabledTools, includeTools, excludeTools }: Fields): Imported['hides'] {
  // Gemini CLI also takes `name(…)` for a name.
  const namesIn = (list: Field | undefined): string[] | undefined =>
    list?.items().flatMap((item) =>
      textOf(item)
        .replace(/\(.*?(\)(?=\s*,)|$)/g, '')
        .split(/\s*,\s*/),
    );
  const [only, never] = [namesIn(enabledTools ?? includeTools), namesIn(disabledTools ?? excludeTools) ?? []];
  if (!only && never.length === 0) return undefined;
  return (tool) => never.includes(tool) || (only !== undefined && !only.includes(tool));
}

/** The server, or why it cannot go behind the proxy. */
export function importServer(
  name: string,
  entry: Field,
  { host, folder, log }: { host: Host | undefined; folder: string; log: (line: string) => void },
): Imported | string {
  const skipped: string[] = [];
  const fields = keyed(entry, KEYS, (key) => skipped.push(key));
  if (fields.disabled?.scalar === true || fields.enabled?.scalar === false) return 'it is disabled';
  const type = fields.type?.scalar;
  if (type === 'sse' || type === 'ws') return `the proxy does not speak the ${type.toUpperCase()} transport`;
  const target = targetOf(entry, fields, (key) => skipped.push(key));
  if ('args' in target && [target.command, ...target.args].some((word) => /\bagentrt-proxy(\.c?js)?$/.test(word))) {
    return 'it is a proxy already';
  }

  // Only in Gemini CLI is `timeout` known to be that of a call.
  const { timeout, toolTimeoutSec } = fields;
  if (timeout && host !== 'gemini') skipped.push('timeout');
  const timeoutSeconds =
    timeout && host === 'gemini'
      ? numberOf(timeout) / 1000
      : toolTimeoutSec && numberOf(toolTimeoutSec, { whole: false });
  for (const key of skipped) log(`${name}: ${key} is not carried over`);
  return { name: nameFrom(name), target, folder, protocol: 'auto', hides: hiderOf(fields), timeoutSeconds };
}
