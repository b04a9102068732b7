// The answers that one pending approval can be given.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { sanitize } from '../../core/text.ts';
import type { Explanation } from '../../web/protocol.ts';
import { PasskeyButtons } from '../account/sign-in.tsx';
import { visitor } from '../common/api.ts';
import { useKeys } from '../common/keys.ts';
import { Amend } from './amend.tsx';
import { Reject, RunAgain } from './answer-dialog.tsx';
import { decideNow, lacksPasskey, SETTLE_MS, useCanDecide } from './decide.ts';
import { Grant } from './grant.tsx';

type Form = 'reject' | 'amend' | 'grant' | 'again';

interface Action {
  readonly key: string;
  readonly label: string;
  readonly run: () => void;
  readonly look?: string;
}

interface Props {
  readonly approval: Explanation;
  /** Given while any of it is cut. Until it is called, nothing that lets the call run is offered. */
  readonly onShowAll: (() => void) | undefined;
  /** False while keys go to a selection. */
  readonly takesKeys: boolean;
}

function actionsFor({ approval, onShowAll }: Props, open: (form: Form) => () => void): Action[] {
  const reject = { key: 'n', label: 'Reject…', run: open('reject') };
  if (lacksPasskey(approval) || approval.quorum?.excludes_reader) return [reject];
  const showAll = onShowAll && { key: 'f', label: 'Show all to approve', run: onShowAll };
  if (approval.interrupted_because !== null) {
    return [
      { key: 'h', label: 'It happened', look: 'primary', run: () => decideNow(approval, 'happened') },
      { key: 'd', label: 'It did not', look: 'primary', run: () => decideNow(approval, 'did_not_happen') },
      showAll ?? { key: 'y', label: 'Run it again…', run: open('again') },
      reject,
    ];
  }
  if (showAll) return [{ ...showAll, look: 'primary' }, reject];
  if (approval.in_doubt) return [{ key: 'y', label: 'Run it again…', run: open('again') }, reject];
  return [
    { key: 'y', label: 'Approve', look: 'primary', run: () => decideNow(approval, 'approve') },
    reject,
    ...(approval.can_amend ? [{ key: 'e', label: 'Amend…', run: open('amend') }] : []),
    ...(approval.can_grant ? [{ key: 'a', label: 'Allow for a while…', run: open('grant') }] : []),
  ];
}

export function Actions(props: Props): VNode {
  const { approval, onShowAll, takesKeys } = props;
  const [form, setForm] = useState<Form>();
  // A click or a key that was meant for what stood here a moment ago must not approve this.
  const layout = `${Boolean(onShowAll)} ${lacksPasskey(approval)}`;
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(layout), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [layout]);
  const isReady = useCanDecide() && settled === layout;
  const actions = actionsFor(props, (name) => () => setForm(name));
  useKeys(isReady && takesKeys ? Object.fromEntries(actions.map(({ key, run }) => [key, run])) : {});

  const common = { items: [approval], approval, onClose: () => setForm(undefined) };
  const hasSigned = approval.quorum?.signed.some(({ by }) => by === visitor.value?.session?.name);
  return (
    <div class="actions">
      {approval.quorum?.excludes_reader && (
        <p>Your signature would not count. It needs {sanitize(approval.quorum.needs)}.</p>
      )}
      {hasSigned && <p>You have signed. It waits for the others.</p>}
      {lacksPasskey(approval) &&
        (visitor.value?.has_approvers ? (
          <>
            <p>Only a named approver can let this go on.</p>
            <PasskeyButtons />
          </>
        ) : (
          <p>
            Only a named approver can let this go on. To sign here, start <code>agentrt web</code> with{' '}
            <code>-approvers FILE</code>.
          </p>
        ))}
      <div class="buttons">
        {actions.map(({ key, label, look, run }) => (
          <button key={key} class={look} disabled={!isReady} aria-keyshortcuts={key} onClick={run}>
            {label} <kbd aria-hidden="true">{key}</kbd>
          </button>
        ))}
      </div>
      {form === 'reject' && <Reject {...common} />}
      {form === 'again' && <RunAgain {...common} />}
      {form === 'amend' && <Amend {...common} />}
      {form === 'grant' && <Grant {...common} />}
    </div>
  );
}
