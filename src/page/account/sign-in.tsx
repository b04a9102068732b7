import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../common/api.ts';
import { Icon } from '../common/icon.tsx';
import { Problem } from '../common/parts.tsx';
import { Enrol } from './enrol.tsx';
import { signInWithPasskey } from './passkeys.ts';

/** For someone who has no passkey yet, or has not used it here. */
export function PasskeyButtons(): VNode {
  const [isEnrolling, setEnrolling] = useState(false);
  const [problem, setProblem] = useState<string>();
  return (
    <>
      <div class="buttons">
        <button
          type="button"
          class="primary"
          onClick={() => void signInWithPasskey().catch((error: unknown) => setProblem(messageOf(error)))}
        >
          <Icon name="key" /> Sign in with a passkey
        </button>
        <button type="button" onClick={() => setEnrolling(true)}>
          Enrol a passkey
        </button>
      </div>
      <Problem text={problem} />
      {isEnrolling && <Enrol onClose={() => setEnrolling(false)} />}
    </>
  );
}

export function SignIn({ hasApprovers, problem }: { hasApprovers: boolean; problem: string | undefined }): VNode {
  return (
    <main class="sign-in">
      <img src="/icon.svg" alt="" width={48} height={48} />
      <h1>Sign in to the inbox</h1>
      <Problem text={problem} />
      {hasApprovers && <PasskeyButtons />}
      <p>
        {hasApprovers ? 'To look without signing, open' : 'Open'} the link that <code>agentrt web</code> printed. Each
        works once, so press Enter in its terminal for another.
      </p>
    </main>
  );
}
