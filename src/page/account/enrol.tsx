import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { shellWord } from '../../core/text.ts';
import { messageOf, visitor } from '../common/api.ts';
import { Dialog } from '../common/parts.tsx';
import { makePasskey, signInWithPasskey } from './passkeys.ts';

type Entry = Awaited<ReturnType<typeof makePasskey>>;

export function Copyable({ label, text }: { label: string; text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  return (
    <div class="copyable">
      <pre>{text}</pre>
      <button type="button" onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}>
        {isCopied ? 'Copied' : `Copy the ${label}`}
      </button>
    </div>
  );
}

function Made({ name, entry }: { name: string; entry: Entry }): VNode {
  const { id, public_key: key, origin } = entry;
  const file = visitor.value?.session?.approvers_file;
  const words = [
    'agentrt',
    'approvers',
    'add',
    name,
    ...(file ? ['-approvers', file] : []),
    '--passkey',
    `${origin},${id},${key}`,
  ];
  return (
    <>
      <p>
        It counts once it is in the approvers file, which should be reviewed like code. Run this in the project, with{' '}
        <code>--role lead</code> or any other role that your rules ask for:
      </p>
      <Copyable label="command" text={words.map(shellWord).join(' ')} />
      <details>
        <summary>Or add it to the file by hand</summary>
        <Copyable
          label="entry"
          text={`  ${JSON.stringify(name)}:\n    passkeys:\n      - id: "${id}"\n        public_key: "${key}"\n        origin: "${origin}"`}
        />
      </details>
    </>
  );
}

export function Enrol({ onClose }: { onClose: () => void }): VNode {
  const [name, setName] = useState('');
  const [entry, setEntry] = useState<Entry>();
  const [problem, setProblem] = useState<string>();
  function next(): void {
    setProblem(undefined);
    const step = entry ? signInWithPasskey().then(onClose) : makePasskey(name).then(setEntry);
    step.catch((error: unknown) => setProblem(messageOf(error)));
  }
  return (
    <Dialog
      title={entry ? 'Your passkey is made' : 'Enrol a passkey'}
      onClose={onClose}
      onSubmit={next}
      problem={problem}
      buttons={
        <button type="submit" class="primary">
          {entry ? 'It is added: sign in' : 'Make the passkey'}
        </button>
      }
    >
      {entry ? (
        <Made name={name} entry={entry} />
      ) : (
        <>
          <p>
            A passkey signs your decisions with a touch. This one will work at <code>{location.origin}</code> only.
          </p>
          <label>
            Your name in the approvers file
            <input
              required
              pattern="[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@+\-]{0,99}"
              title="Letters, digits or any of _ . @ + -, with no spaces"
              autocapitalize="none"
              value={name}
              onInput={({ currentTarget }) => setName(currentTarget.value)}
            />
          </label>
        </>
      )}
    </Dialog>
  );
}
