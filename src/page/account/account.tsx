import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { encode } from 'uqr';
import { sanitize } from '../../core/text.ts';
import type { Visitor } from '../../web/protocol.ts';
import { messageOf, post, signOut } from '../common/api.ts';
import { Problem } from '../common/parts.tsx';
import { Copyable, Enrol } from './enrol.tsx';
import { PasskeyButtons } from './sign-in.tsx';

function QrCode({ text }: { text: string }): VNode {
  const { data, size } = encode(text, { border: 3 });
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : '')));
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label="The link as a QR code">
      <path d={squares.join('')} />
    </svg>
  );
}

export function Account({ visitor: { session, origins, has_approvers: hasApprovers } }: { visitor: Visitor }): VNode {
  const [origin = ''] = origins;
  const [link, setLink] = useState<string>();
  const [isEnrolling, setEnrolling] = useState(false);
  const [problem, setProblem] = useState<string>();
  const attempt = (work: Promise<unknown>): void => void work.catch((error: unknown) => setProblem(messageOf(error)));
  const shownLink = hasApprovers ? origin : link;
  const by = sanitize(session?.by ?? '');
  return (
    <div class="page narrow">
      <h1>Account</h1>
      <Problem text={problem} />
      <section class="card">
        <h2>{session?.name ? `Signed in as ${by}` : 'Signed in with a link'}</h2>
        <p>
          {session?.name
            ? 'Your passkey signs each decision on a call that needs named approvers.'
            : `The log records your decisions under the name ${by}, marked as not verified.`}{' '}
          The database is <code>{sanitize(session?.database ?? '')}</code>.
        </p>
        {hasApprovers && !session?.name ? (
          <PasskeyButtons />
        ) : (
          <div class="buttons">
            <button onClick={() => setEnrolling(true)}>Enrol {session?.name ? 'another' : 'a'} passkey</button>
          </div>
        )}
        {isEnrolling && <Enrol onClose={() => setEnrolling(false)} />}
      </section>
      <section class="card">
        <h2>Another device</h2>
        {!origin.startsWith('https:') && (
          <p>
            For now the inbox opens only on this machine. To reach it from a phone, put an HTTPS proxy in front, and
            name that with <code>agentrt web -origin</code>.
          </p>
        )}
        {shownLink && origin.startsWith('https:') && <QrCode text={shownLink} />}
        {shownLink && <Copyable key={shownLink} label="link" text={shownLink} />}
        {link && <p>It works once, within the hour. Whoever opens it can approve.</p>}
        {!hasApprovers && (
          <div class="buttons">
            <button onClick={() => attempt(post<{ link: string }>('links').then((made) => setLink(made.link)))}>
              Make a sign-in link
            </button>
          </div>
        )}
      </section>
      <div class="buttons">
        <button onClick={() => attempt(signOut(false))}>Sign out</button>
        <button onClick={() => attempt(signOut(true))}>Sign everyone out</button>
      </div>
    </div>
  );
}
