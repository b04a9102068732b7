import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Visitor } from '../web/protocol.ts';
import { SignIn } from './account/sign-in.tsx';
import { messageOf, refreshVisitor, signIn, visitor } from './common/api.ts';
import { Missing, Problem } from './common/parts.tsx';
import { goTo, route } from './common/route.ts';
import { useShared } from './common/shared.ts';
import { Frame } from './frame.tsx';

const RETRY_MS = 2000;

/** Spends the secret of a link that was just opened, and takes it out of the address bar. */
async function arrive(): Promise<void> {
  const [place, secret] = route.value.parts;
  await refreshVisitor();
  const { origins, session } = visitor.value as Visitor;
  // Opened as 127.0.0.1, where no passkey works.
  if (!origins.includes(location.origin)) return location.replace(`${origins.at(-1)}/${location.hash}`);
  if (place !== 'enter') return;
  try {
    if (!session) await signIn('link', { secret });
  } finally {
    goTo('#/', { replace: true });
  }
}

export function App(): VNode {
  const known = useShared(visitor);
  const isEntering = useShared(route).parts[0] === 'enter';
  const [problem, setProblem] = useState<string>();
  const [tries, setTries] = useState(0);
  useEffect(() => {
    if (known && !isEntering) return;
    arrive().then(
      () => setProblem(undefined),
      (error: unknown) => {
        setProblem(messageOf(error));
        if (!visitor.value) setTimeout(() => setTries(tries + 1), RETRY_MS);
      },
    );
  }, [isEntering, tries]);

  if (!known || isEntering) return <main class="sign-in">{problem ? <Problem text={problem} /> : <Missing />}</main>;
  return known.session ? <Frame visitor={known} /> : <SignIn hasApprovers={known.has_approvers} problem={problem} />;
}
