// The approvers file: who may sign, with which keys and in which roles (G11). docs/approvers.md states the format.
import { AgentrtError, codeOf, foldName, messageOf } from '../../core/index.ts';
import { readUtf8 } from '../../disk/index.ts';
import { checked, keyed, namesOf, numberOf, readSource, textOf, type Field } from '../source.ts';
import { parsePasskey, type Passkey } from './passkey.ts';
import { parseSshKey, type SshKey } from './ssh.ts';

export const APPROVERS_VERSION = 1;
export const APPROVER_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@+-]{0,99}$/u;

const CODE = 'invalid_approvers';
const MAX_FILE_LENGTH = 4 * 2 ** 20;

export interface Approver {
  /** In lower case, as are the roles. */
  readonly name: string;
  readonly roles: readonly string[];
  readonly ssh: readonly SshKey[];
  readonly passkeys: readonly Passkey[];
  /** Their user id in Slack. */
  readonly slack?: string;
  readonly line: number;
}

/** By name. */
export interface Approvers extends ReadonlyMap<string, Approver> {
  /** The keys with which a server signs for people who answer in Slack. They are nobody's own. */
  readonly slackKeys: readonly SshKey[];
}

/** In upper case, as Slack sends it. Throws if it looks more like a name. */
export function slackIdOf(typed: string): string {
  const id = typed.trim();
  if (/^[UW][A-Z\d]+$/.test(id) || /^[uw](?=.*\d)[a-z\d]+$/i.test(id)) return id.toUpperCase();
  throw new Error('a Slack id looks like U024BE7LH; "Copy member ID" in the person\'s profile gives it');
}

function readPasskey(item: Field): Passkey {
  const { id, public_key: publicKey, origin } = keyed(item, ['id', 'public_key', 'origin', 'label']);
  if (!id || !publicKey || !origin) return item.fail('a passkey needs id, public_key and origin');
  const parts = [textOf(id), textOf(publicKey), textOf(origin)] as const;
  return checked(item, () => parsePasskey(...parts));
}

function readSshKeys(item: Field): SshKey[] {
  const text = textOf(item);
  // Several keys may be pasted into one text.
  return text
    .split(/(?<![\s,])[\s,]+(?=(?:ssh-(?:ed25519|rsa)|ecdsa-sha2-|sk-)\S*\s+AAAA)/)
    .map((line) => checked(item, () => parseSshKey(line)));
}

function readApprover(typed: string, field: Field): Approver {
  const name = foldName(typed);
  if (!APPROVER_NAME.test(name)) field.fail('a name is 1 to 100 letters, digits or any of _ . @ + -');
  const { roles, ssh, passkeys, slack } = keyed(field, ['roles', 'ssh', 'passkeys', 'slack']);
  return {
    name,
    roles: [...new Set(namesOf(roles).map(foldName))],
    ssh: (ssh?.items() ?? []).flatMap(readSshKeys),
    passkeys: (passkeys?.items() ?? []).map(readPasskey),
    ...(slack && slack.scalar !== null && { slack: checked(slack, () => slackIdOf(String(slack.scalar))) }),
    line: field.line,
  };
}

/** Keys are pasted from mail and chat, which bring their own line endings and spaces. */
export const withPlainSpace = (text: string): string =>
  text
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .replaceAll('\u00a0', ' ');

/** Throws `invalid_approvers`, naming `file` and the line. */
export function parseApprovers(text: string, file: string): Approvers {
  if (text.length > MAX_FILE_LENGTH) throw new AgentrtError(CODE, `${file} is over 4 MiB`);
  const root = readSource(withPlainSpace(text), file, CODE);
  const { version, approvers: listed, slack: server } = keyed(root, ['version', 'approvers', 'slack']);
  if (!version) return root.fail(`"version: ${APPROVERS_VERSION}" is missing; agentrt approvers add writes this file`);
  if (numberOf(version) !== APPROVERS_VERSION) version.fail(`is not ${APPROVERS_VERSION}; upgrade agentrt`);

  const approvers = new Map<string, Approver>();
  const holders = new Map<string, string>();
  for (const [typed, field] of listed?.entries() ?? []) {
    const approver = readApprover(typed, field);
    const { name, ssh, passkeys, slack } = approver;
    if (approvers.has(name)) field.fail('is given twice; keep one');
    approvers.set(name, approver);
    // Whoever held a key under two names would count as two people.
    for (const id of [...[...ssh, ...passkeys].map(({ fingerprint }) => fingerprint), ...(slack ? [slack] : [])]) {
      const holder = holders.get(id) ?? name;
      if (holder !== name) field.fail(`${id} is ${holder}'s too; each key belongs to one person`);
      holders.set(id, name);
    }
  }

  const slackKeys = (keyed(server, ['ssh']).ssh?.items() ?? []).flatMap(readSshKeys);
  // Its holder could sign for everyone else, and the server could meet a rule that asks for a person's own key.
  for (const { fingerprint } of slackKeys) {
    const holder = holders.get(fingerprint);
    if (holder) server?.fail(`${fingerprint} is ${holder}'s own key; make another for Slack`);
  }
  return Object.assign(approvers, { slackKeys });
}

const parsed = new Map<string, { text: string; approvers: Approvers }>();

/** The file as it is now, so that a removed key stops counting at once. Throws `invalid_approvers`. */
export function readApprovers(file: string): Approvers {
  let text: string;
  try {
    text = readUtf8(file);
  } catch (cause) {
    const problem =
      codeOf(cause) === 'ENOENT' ? 'there is no such file; agentrt approvers add makes one' : messageOf(cause);
    throw new AgentrtError(CODE, `cannot read the approvers in ${file}: ${problem}`, { cause });
  }
  const known = parsed.get(file);
  if (known?.text === text) return known.approvers;
  const approvers = parseApprovers(text, file);
  parsed.set(file, { text, approvers });
  return approvers;
}
