// OpenSSH's public keys and signatures (its PROTOCOL.sshsig and PROTOCOL.u2f), checked with Node's own crypto.
import { createHash, createPublicKey, verify, type JsonWebKey, type KeyObject } from 'node:crypto';

/** Keeps a signature made for anything else, such as a git commit, from passing for a decision. */
export const NAMESPACE = 'agentrt-decision';

const MAGIC = Buffer.from('SSHSIG');
const MIN_RSA_BITS = 2048;
const USER_WAS_PRESENT = 0x01;

const CURVES: Partial<Record<string, { crv: string; bytes: number; digest: string }>> = {
  nistp256: { crv: 'P-256', bytes: 32, digest: 'sha256' },
  nistp384: { crv: 'P-384', bytes: 48, digest: 'sha384' },
  nistp521: { crv: 'P-521', bytes: 66, digest: 'sha512' },
};
const RSA_DIGESTS = new Map([
  ['rsa-sha2-256', 'sha256'],
  ['rsa-sha2-512', 'sha512'],
]);
const KEY_TYPE =
  /^(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp(256|384|521)|sk-(ssh-ed25519|ecdsa-sha2-nistp256)@openssh\.com)$/;

export interface SshKey {
  readonly type: string;
  readonly blob: Buffer;
  /** As `ssh-keygen -l` prints it. */
  readonly fingerprint: string;
  readonly key: KeyObject;
  readonly curve?: (typeof CURVES)[string];
  /** Only a hardware key has one. */
  readonly application?: Buffer;
}

/** Reads SSH's wire format. It throws where the bytes end too soon. */
class Reader {
  #rest: Buffer;

  constructor(bytes: Buffer) {
    this.#rest = bytes;
  }

  get isAtEnd(): boolean {
    return this.#rest.length === 0;
  }

  bytes(count: number): Buffer {
    if (count > this.#rest.length) throw new Error('it is cut short');
    const taken = this.#rest.subarray(0, count);
    this.#rest = this.#rest.subarray(count);
    return taken;
  }

  string(): Buffer {
    return this.bytes(this.bytes(4).readUInt32BE());
  }

  /** A positive integer, without the zero that keeps its top bit from being a sign. */
  integer(): Buffer {
    const bytes = this.string();
    return bytes[0] === 0 ? bytes.subarray(1) : bytes;
  }
}

function sshString(content: Buffer | string): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(content));
  return Buffer.concat([length, Buffer.from(content)]);
}

const digestOf = (name: string, data: Buffer | string): Buffer => createHash(name).update(data).digest();

function materialOf(type: string, reader: Reader): { jwk: JsonWebKey; curve?: SshKey['curve'] } {
  const text = (bytes: Buffer): string => bytes.toString('base64url');
  if (type.includes('ed25519')) return { jwk: { kty: 'OKP', crv: 'Ed25519', x: text(reader.string()) } };
  if (type === 'ssh-rsa') return { jwk: { kty: 'RSA', e: text(reader.integer()), n: text(reader.integer()) } };
  const curve = CURVES[reader.string().toString()];
  const point = reader.string();
  const [x, y] = [point.subarray(1, 1 + (curve?.bytes ?? 0)), point.subarray(1 + (curve?.bytes ?? 0))];
  return { jwk: { kty: 'EC', crv: curve?.crv, x: text(x), y: text(y) }, curve };
}

/** Reads a line as a `.pub` file holds it. Throws an error that says what is wrong with it. */
export function parseSshKey(line: string): SshKey {
  if (line.includes('PRIVATE KEY')) throw new Error('this is a private key; give the public one, from its .pub file');
  const [type = '', base64 = ''] = line.trim().split(/\s+/);
  if (!KEY_TYPE.test(type)) {
    throw new Error('expected the line of a .pub file, for an Ed25519, ECDSA or RSA key and not a certificate');
  }
  const blob = Buffer.from(base64, 'base64');
  let parsed: Pick<SshKey, 'key' | 'curve' | 'application'>;
  try {
    const reader = new Reader(blob);
    if (reader.string().toString() !== type) throw new Error('it is of another type');
    const { jwk, curve } = materialOf(type, reader);
    const application = type.startsWith('sk-') ? reader.string() : undefined;
    if (!reader.isAtEnd) throw new Error('it is too long');
    parsed = { key: createPublicKey({ key: jwk, format: 'jwk' }), curve, application };
  } catch (cause) {
    throw new Error(`this ${type} key is damaged; copy its whole line again`, { cause });
  }
  if ((parsed.key.asymmetricKeyDetails?.modulusLength ?? Infinity) < MIN_RSA_BITS) {
    throw new Error(`an RSA key needs ${MIN_RSA_BITS} bits or more`);
  }
  const fingerprint = `SHA256:${digestOf('sha256', blob).toString('base64').replace(/=+$/, '')}`;
  return { type, blob, fingerprint, ...parsed };
}

function isValid({ type, key, curve }: SshKey, algorithm: string, data: Buffer, signature: Buffer): boolean {
  if (type === 'ssh-rsa') return RSA_DIGESTS.has(algorithm) && verify(RSA_DIGESTS.get(algorithm), data, key, signature);
  if (algorithm !== type) return false;
  if (!curve) return verify(null, data, key, signature);
  const reader = new Reader(signature);
  const halves = [reader.integer(), reader.integer()].flatMap((half) => [
    Buffer.alloc(curve.bytes - half.length),
    half,
  ]);
  return verify(curve.digest, data, { key, dsaEncoding: 'ieee-p1363' }, Buffer.concat(halves));
}

function signingKeyOf(
  armoured: string,
  message: string,
  keyFor: (blob: Buffer) => SshKey | undefined,
): SshKey | undefined {
  const [, base64 = ''] =
    /^\s*-----BEGIN SSH SIGNATURE-----([^-]+)-----END SSH SIGNATURE-----\s*$/.exec(armoured) ?? [];
  const outer = new Reader(Buffer.from(base64, 'base64'));
  if (!outer.bytes(MAGIC.length).equals(MAGIC) || outer.bytes(4).readUInt32BE() !== 1) return undefined;
  const [blob, namespace, reserved] = [outer.string(), outer.string().toString(), outer.string()];
  const [digest, inner] = [outer.string().toString(), new Reader(outer.string())];
  if (namespace !== NAMESPACE || !['sha256', 'sha512'].includes(digest) || !outer.isAtEnd) return undefined;
  const key = keyFor(blob);
  if (!key) return undefined;

  let data = Buffer.concat([MAGIC, ...[namespace, reserved, digest, digestOf(digest, message)].map(sshString)]);
  const [algorithm, signature] = [inner.string().toString(), inner.string()];
  if (key.application) {
    const flagsAndCounter = inner.bytes(5);
    // `ssh-keygen -Y verify` does not ask for the touch, which is what shows that a person was there.
    if (!(flagsAndCounter.readUInt8() & USER_WAS_PRESENT)) return undefined;
    data = Buffer.concat([digestOf('sha256', key.application), flagsAndCounter, digestOf('sha256', data)]);
  }
  return inner.isAtEnd && isValid(key, algorithm, data, signature) ? key : undefined;
}

const keyIn = (blob: Buffer): SshKey =>
  parseSshKey(`${new Reader(blob).string().toString()} ${blob.toString('base64')}`);

/** The key that made this signature of `message`, if it is valid. With `keys`, only one of those will do. */
export function sshSignerOf(armoured: string, message: string, keys?: readonly SshKey[]): SshKey | undefined {
  try {
    return signingKeyOf(armoured, message, keys ? (blob) => keys.find((key) => key.blob.equals(blob)) : keyIn);
  } catch {
    return undefined;
  }
}
