// WebAuthn assertions, checked with Node's own crypto.
import { createHash, createPublicKey, verify, type KeyObject } from 'node:crypto';
import { isObject, parseJson, type PasskeyAssertion } from '../../core/index.ts';
import { NAMESPACE } from './ssh.ts';

/** The user was present, and was verified by a PIN or a fingerprint. */
const NEEDED_FLAGS = 0x01 | 0x04;

const MAX_BATCH_DEPTH = 20;

export interface Passkey {
  /** The credential's id, in base64url. */
  readonly id: string;
  readonly key: KeyObject;
  /** Of the page that may ask for it, with its port. Its host name is the credential's relying party. */
  readonly origin: string;
  readonly fingerprint: string;
}

const sha256 = (data: Buffer | string): Buffer => createHash('sha256').update(data).digest();

/** `publicKey` is what a browser's `getPublicKey()` gives, in base64. Throws an error that says what is wrong. */
export function parsePasskey(id: string, publicKey: string, origin: string): Passkey {
  if (!/^[\w-]+$/.test(id)) throw new Error("a passkey's id is in base64url");
  if (!URL.canParse(origin) || !/^https?:/i.test(origin))
    throw new Error('its origin is a URL, such as https://gate.example.com');
  let key: KeyObject;
  try {
    key = createPublicKey({ key: Buffer.from(publicKey, 'base64'), format: 'der', type: 'spki' });
  } catch (cause) {
    throw new Error('its public_key is damaged; it is SPKI, in base64', { cause });
  }
  const fingerprint = `passkey:${sha256(key.export({ format: 'der', type: 'spki' })).toString('base64url')}`;
  return { id, key, origin: new URL(origin).origin, fingerprint };
}

/** What a browser is to be given as the challenge for a statement, in base64url. */
export const challengeFor = (statement: string): string => sha256(`${NAMESPACE}\n${statement}`).toString('base64url');

/** Its label differs from a statement's, so that neither can pass for the other. */
const joined = (a: string, b: string): string =>
  sha256(['agentrt-batch', ...[a, b].sort()].join('\n')).toString('base64url');

/**
 * One challenge for several statements, so that one touch signs them all: the root of a tree of their hashes. Each
 * decision keeps only its own path, and can be checked without the others.
 */
export function batchChallengeFor(statements: readonly string[]): { challenge: string; paths: string[][] } {
  if (statements.length < 2) return { challenge: challengeFor(statements[0] ?? ''), paths: statements.map(() => []) };
  const half = Math.ceil(statements.length / 2);
  const [left, right] = [batchChallengeFor(statements.slice(0, half)), batchChallengeFor(statements.slice(half))];
  return {
    challenge: joined(left.challenge, right.challenge),
    paths: [
      ...left.paths.map((path) => [...path, right.challenge]),
      ...right.paths.map((path) => [...path, left.challenge]),
    ],
  };
}

function isValid({ key, origin }: Passkey, assertion: PasskeyAssertion, statement: string): boolean {
  const authenticator = Buffer.from(assertion.authenticator_data, 'base64url');
  const clientBytes = Buffer.from(assertion.client_data_json, 'base64url');
  const client = parseJson(clientBytes.toString());
  if (!isObject(client) || client['type'] !== 'webauthn.get' || client['crossOrigin'] === true) return false;
  const { batch = [] } = assertion;
  if (batch.length > MAX_BATCH_DEPTH) return false;
  if (client['challenge'] !== batch.reduce(joined, challengeFor(statement)) || client['origin'] !== origin)
    return false;
  if (!authenticator.subarray(0, 32).equals(sha256(new URL(origin).hostname))) return false;
  if ((authenticator.readUInt8(32) & NEEDED_FLAGS) !== NEEDED_FLAGS) return false;
  const signed = Buffer.concat([authenticator, sha256(clientBytes)]);
  return verify(
    key.asymmetricKeyType === 'ed25519' ? null : 'sha256',
    signed,
    key,
    Buffer.from(assertion.signature, 'base64url'),
  );
}

/** Whether one of `passkeys` made this assertion for `statement`. */
export function isPasskeySignature(
  assertion: PasskeyAssertion,
  statement: string,
  passkeys: readonly Passkey[],
): boolean {
  try {
    return passkeys.some((passkey) => passkey.id === assertion.id && isValid(passkey, assertion, statement));
  } catch {
    return false;
  }
}
