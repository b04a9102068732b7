import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { sanitize } from '../../core/text.ts';
import type { Explanation, ProposedGrant } from '../../web/protocol.ts';
import { messageOf, post } from '../common/api.ts';
import { count, dateTime, ownerName } from '../common/format.ts';
import { Notice, Problem } from '../common/parts.tsx';
import { AnswerDialog } from './answer-dialog.tsx';

const TYPING_MS = 200;
const TIMES = { '15m': '15 minutes', '1h': '1 hour', '8h': '8 hours', '24h': '1 day', '7d': '7 days' };

function Terms({ proposed: { terms, rule } }: { proposed: ProposedGrant }): VNode {
  return (
    <Notice tone="plain" icon="clock" title={sanitize(`${ownerName(terms.owner)} may call ${terms.tool} unasked`)}>
      <code class="rule">{sanitize(rule)}</code>
      until {dateTime(terms.expires_at)}
      {terms.uses !== null && `, for at most ${count(terms.uses, 'more call')}`}.
      {terms.reviews.length > 0 && ` It holds even under ${sanitize(terms.reviews.join('; '))}.`} You can revoke it in
      the overview.
    </Notice>
  );
}

export function Grant({ approval, onClose }: { approval: Explanation; onClose: () => void }): VNode {
  const [form, setForm] = useState({ for: '1h', uses: '', when: '' });
  const [reply, setReply] = useState<{ form: typeof form; proposed?: ProposedGrant; problem?: string }>();
  useEffect(() => {
    let isLatest = true;
    const request = {
      ...form,
      run_id: approval.run_id,
      approval_id: approval.id,
      uses: form.uses ? Number(form.uses) : undefined,
    };
    const ask = (): void =>
      void post<ProposedGrant>('grant-terms', request)
        .then(
          (proposed) => ({ proposed }),
          (error: unknown) => ({ problem: messageOf(error) }),
        )
        .then((said) => isLatest && setReply({ form, ...said }));
    const timer = setTimeout(ask, reply ? TYPING_MS : 0);
    return () => ((isLatest = false), clearTimeout(timer));
  }, [form]);
  const bound = (
    name: keyof typeof form,
  ): { value: string; onInput: (event: { currentTarget: { value: string } }) => void } => ({
    value: form[name],
    onInput: ({ currentTarget }) => setForm({ ...form, [name]: currentTarget.value }),
  });
  // Only terms that are on the screen, for the form as it now stands, can be signed.
  const terms = reply?.form === form ? reply.proposed?.terms : undefined;
  return (
    <AnswerDialog
      items={[approval]}
      title="Allow for a while"
      button="Approve, and allow these"
      answer={terms && (() => ({ answer: 'approve', grant: terms }))}
      onClose={onClose}
    >
      <div class="side-by-side">
        <label>
          For
          <select {...bound('for')}>
            {Object.entries(TIMES).map(([time, words]) => (
              <option value={time}>{words}</option>
            ))}
          </select>
        </label>
        <label>
          Most calls
          <input {...bound('uses')} type="number" min={1} step={1} placeholder="Any number" />
        </label>
      </div>
      <label>
        Another rule
        <small>
          Such as <code>{'usd: {max: 100}'}</code> or <code>path: docs/**</code>, or <code>always</code> for every call
        </small>
        <input {...bound('when')} class="code" autocapitalize="none" spellcheck={false} />
      </label>
      <div role="status">{reply?.proposed && <Terms proposed={reply.proposed} />}</div>
      <Problem text={reply?.problem} />
    </AnswerDialog>
  );
}
