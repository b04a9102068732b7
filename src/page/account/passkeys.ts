import type { PasskeyAssertion } from '../../web/protocol.ts';
import { post, signIn } from '../common/api.ts';

/** ES256, Ed25519 and RS256. */
const ALGORITHMS = [-7, -8, -257];

const base64 = (bytes: ArrayBuffer): string => btoa(String.fromCharCode(...new Uint8Array(bytes)));
const base64url = (bytes: ArrayBuffer): string =>
  base64(bytes).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
const bytesOf = (text: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (character) => character.charCodeAt(0));

/** A browser does not say whether the person cancelled, or had no such passkey. */
function refused(error: unknown): never {
  throw error instanceof DOMException && error.name === 'NotAllowedError'
    ? new Error('No passkey was used, so nothing was done.')
    : error;
}

/** With no `passkeyId`, the browser offers each that it has for this host. */
export async function signWithPasskey(challenge: string, passkeyId?: string): Promise<PasskeyAssertion> {
  const allowCredentials = passkeyId === undefined ? [] : [{ type: 'public-key', id: bytesOf(passkeyId) } as const];
  const publicKey = { challenge: bytesOf(challenge), allowCredentials, userVerification: 'required' } as const;
  const credential = (await navigator.credentials.get({ publicKey }).catch(refused)) as PublicKeyCredential;
  const { authenticatorData, clientDataJSON, signature } = credential.response as AuthenticatorAssertionResponse;
  return {
    id: credential.id,
    authenticator_data: base64url(authenticatorData),
    client_data_json: base64url(clientDataJSON),
    signature: base64url(signature),
  };
}

export async function signInWithPasskey(): Promise<void> {
  const { nonce, challenge } = await post<{ nonce: string; challenge: string }>('session/challenge');
  await signIn('passkey', { nonce, signature: await signWithPasskey(challenge) });
}

/** Gives its entry for the approvers file. The server takes no part, since only that file makes it count. */
export async function makePasskey(name: string): Promise<{ id: string; public_key: string; origin: string }> {
  const random = (): Uint8Array<ArrayBuffer> => crypto.getRandomValues(new Uint8Array(32));
  const publicKey: PublicKeyCredentialCreationOptions = {
    challenge: random(),
    rp: { name: 'agentrt' },
    user: { id: random(), name: `${name} (${location.host})`, displayName: name },
    pubKeyCredParams: ALGORITHMS.map((alg) => ({ type: 'public-key', alg })),
    authenticatorSelection: { residentKey: 'required', userVerification: 'required' },
  };
  const credential = (await navigator.credentials.create({ publicKey }).catch(refused)) as PublicKeyCredential;
  const key = (credential.response as AuthenticatorAttestationResponse).getPublicKey();
  if (!key) throw new Error("This browser did not give the passkey's public key. Try another browser.");
  return { id: credential.id, public_key: base64(key), origin: location.origin };
}
