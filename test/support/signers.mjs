// Keys that sign in software: for the simulation, which cannot start a program, and for devices that no test has.
import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync, sign } from 'node:crypto';

const sha256 = (data) => createHash('sha256').update(data).digest();
/** What comes before the 32 bytes of an Ed25519 key in PKCS #8. */
const PKCS8_HEAD = Buffer.from('302e020100300506032b657004220420', 'hex');

function sshString(content) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(content));
  return Buffer.concat([length, Buffer.from(content)]);
}
const sshStrings = (...parts) => Buffer.concat(parts.map(sshString));

/** An Ed25519 SSH key that follows from `name`. With `hardware`, it signs as a security key does. */
export function softSshKey(name, { hardware = false } = {}) {
  const secret = createPrivateKey({ key: Buffer.concat([PKCS8_HEAD, sha256(name)]), format: 'der', type: 'pkcs8' });
  const point = Buffer.from(createPublicKey(secret).export({ format: 'jwk' }).x, 'base64url');
  const type = hardware ? 'sk-ssh-ed25519@openssh.com' : 'ssh-ed25519';
  const blob = sshStrings(type, point, ...(hardware ? ['ssh:'] : []));
  return {
    line: `${type} ${blob.toString('base64')}`,
    sign(message, { namespace = 'agentrt-decision', flags = 1 } = {}) {
      const head = sshStrings(namespace, '', 'sha256');
      const data = Buffer.concat([Buffer.from('SSHSIG'), head, sshString(sha256(message))]);
      const touch = Buffer.from(hardware ? [flags, 0, 0, 0, 7] : []);
      const signed = sign(null, hardware ? Buffer.concat([sha256('ssh:'), touch, sha256(data)]) : data, secret);
      const inner = sshString(Buffer.concat([sshStrings(type, signed), touch]));
      const whole = Buffer.concat([Buffer.from('SSHSIG\0\0\0\x01'), sshString(blob), head, inner]).toString('base64');
      return `-----BEGIN SSH SIGNATURE-----\n${whole.match(/.{1,70}/g).join('\n')}\n-----END SSH SIGNATURE-----\n`;
    },
  };
}

/** A passkey of type `ec`, `ed25519` or `rsa`, with its entry for an approvers file. */
export function softPasskey(type = 'ec', origin = 'http://localhost:7788') {
  const { publicKey, privateKey } = generateKeyPairSync(type, { namedCurve: 'P-256', modulusLength: 2048 });
  const spki = publicKey.export({ format: 'der', type: 'spki' });
  const id = sha256(spki).toString('base64url');
  return {
    entry: { id, public_key: spki.toString('base64'), origin },
    assert(challenge, { flags = 0x05, party = new URL(origin).hostname, ...client } = {}) {
      const authenticator = Buffer.concat([sha256(party), Buffer.from([flags, 0, 0, 0, 0])]);
      const clientData = Buffer.from(JSON.stringify({ type: 'webauthn.get', challenge, origin, ...client }));
      const signed = Buffer.concat([authenticator, sha256(clientData)]);
      return {
        id,
        authenticator_data: authenticator.toString('base64url'),
        client_data_json: clientData.toString('base64url'),
        signature: sign(type === 'ed25519' ? null : 'sha256', signed, privateKey).toString('base64url'),
      };
    },
  };
}
