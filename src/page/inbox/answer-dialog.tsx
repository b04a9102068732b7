import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { InboxItem } from '../../web/protocol.ts';
import { messageOf } from '../common/api.ts';
import { Dialog } from '../common/parts.tsx';
import { decide, useCanDecide, type Answer } from './decide.ts';

export interface FormProps<Item = InboxItem> {
  readonly items: readonly Item[];
  readonly onClose: () => void;
}

interface Props extends FormProps {
  readonly title: string;
  readonly button: string;
  readonly isDangerous?: boolean;
  readonly isWide?: boolean;
  /** Undefined while the form is not ready. What it throws is shown. */
  readonly answer: (() => Answer) | undefined;
  readonly children: ComponentChildren;
}

/** A form that ends in a decision. If that fails it stays open, with what was typed. */
export function AnswerDialog({ items, title, button, isDangerous, isWide, answer, onClose, children }: Props): VNode {
  const [problem, setProblem] = useState<string>();
  const isReady = useCanDecide() && answer !== undefined && items.length > 0;
  async function submit(): Promise<void> {
    if (!isReady) return;
    try {
      await decide(items, answer());
      onClose();
    } catch (error) {
      setProblem(messageOf(error));
    }
  }
  return (
    <Dialog
      {...{ title, isWide, onClose }}
      onSubmit={() => void submit()}
      problem={problem}
      buttons={
        <button type="submit" class={isDangerous ? 'danger' : 'primary'} disabled={!isReady}>
          {button}
        </button>
      }
    >
      {children}
    </Dialog>
  );
}

export function Reject({ items, onClose }: FormProps): VNode {
  const [note, setNote] = useState('');
  const [stops, setStops] = useState(false);
  const isOne = items.length === 1;
  return (
    <AnswerDialog
      {...{ items, onClose }}
      title={isOne ? 'Reject this call' : `Reject ${items.length} calls`}
      button="Reject"
      isDangerous
      answer={() => ({ answer: stops ? 'reject' : 'reject_and_continue', note: note.trim() || undefined })}
    >
      {items.some((item) => item.can_resolve) && (
        <p>This runs nothing more, and leaves open whether it happened. If you know, cancel and say so.</p>
      )}
      <label>
        A note for the agent
        <textarea
          rows={3}
          maxLength={4000}
          placeholder="Why not, or what to do instead"
          value={note}
          onInput={({ currentTarget }) => setNote(currentTarget.value)}
        />
      </label>
      <label class="check">
        <input type="checkbox" checked={stops} onChange={() => setStops(!stops)} />
        Also stop {isOne ? 'the run' : 'their runs'}. Otherwise the agent reads the note, and carries on.
      </label>
    </AnswerDialog>
  );
}

export const RunAgain = (props: FormProps): VNode => (
  <AnswerDialog
    {...props}
    title="Run it again?"
    button="Run it again"
    isDangerous
    answer={() => ({ answer: 'approve' })}
  >
    <p>The earlier attempt may have taken effect, and may even still be running. If so, this does it a second time.</p>
  </AnswerDialog>
);
