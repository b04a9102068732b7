// What bears on a decision, besides the call itself.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { clip, sanitize, sanitizeLines } from '../../core/text.ts';
import type { CapRoom, Explanation, Json } from '../../web/protocol.ts';
import { dateTime, number } from '../common/format.ts';
import { Icon } from '../common/icon.tsx';
import { Meter } from '../common/parts.tsx';
import { Value } from '../common/value.tsx';

const MAX_REQUEST_CHARACTERS = 500;

const Fact = ({ name, children }: { name: string; children: ComponentChildren }): VNode => (
  <div>
    <dt>{name}</dt>
    <dd>{children}</dd>
  </div>
);

function Room({ room: { cap, used, amount, max }, isRepeat }: { room: CapRoom; isRepeat: boolean }): VNode {
  const left = max - used - amount;
  return (
    <div class="room">
      <Meter used={used} adding={amount} max={max} />
      <span>
        {number(used)} of {number(max)} is used, and {isRepeat ? 'running it again' : 'this'} adds {number(amount)}.{' '}
        <strong>{left < 0 ? 'It does not fit now, and would be denied.' : `That leaves ${number(left)}.`}</strong>
      </span>
      <small>{sanitize(cap)}</small>
    </div>
  );
}

export const ModelReason = ({ text }: { text: string }): VNode => (
  <blockquote class="model-says">
    {sanitizeLines(text)}
    <small>The model's own words, which nothing checks</small>
  </blockquote>
);

/** What it holds is laid out only once it is opened. */
function Folded({ title, value, isOpen = false }: { title: string; value: Json; isOpen?: boolean }): VNode {
  const [isShown, setShown] = useState(isOpen);
  return (
    <details open={isShown} onToggle={({ currentTarget }) => setShown(currentTarget.open)}>
      <summary>{title}</summary>
      {isShown && <Value value={value} />}
    </details>
  );
}

export function Facts({ approval }: { approval: Explanation }): VNode {
  const { rule, quorum, caps, model_reason: reason, request, context, expires_at: expires } = approval;
  const folded = approval.fields.filter(({ decides, value }) => !decides && value !== undefined);
  return (
    <dl class="facts">
      {rule !== null && (
        <Fact name="Rule">
          {rule.split(/; (?=\w+: )/).map((part) => (
            <div>{sanitize(part)}</div>
          ))}
        </Fact>
      )}
      {quorum && (
        <Fact name="Needs">
          {sanitize(quorum.needs)}
          <div class="signers">
            {quorum.signed.map(({ by, answer, grants }) => (
              <span class="pill good">
                <Icon name="check" /> {sanitize(by)}{' '}
                {answer === 'approve' ? 'signed' : `says: it ${answer.replaceAll('_', ' ')}`}
                {grants && ', with a standing grant'}
              </span>
            ))}
            {quorum.signed.length === 0 && <small>Nobody has signed yet</small>}
          </div>
        </Fact>
      )}
      {caps.length > 0 && (
        <Fact name="Cap">
          {caps.map((room) => (
            <Room room={room} isRepeat={approval.in_doubt} />
          ))}
        </Fact>
      )}
      {reason !== null && (
        <Fact name="Model's reason">
          <ModelReason text={reason} />
        </Fact>
      )}
      {request !== null && (
        <Fact name={approval.is_delegated ? 'Another agent asked' : 'Request'}>
          <span class="prose">{sanitizeLines(clip(request, MAX_REQUEST_CHARACTERS))}</span>
        </Fact>
      )}
      {expires !== null && <Fact name="Expires">{dateTime(expires)}</Fact>}
      {folded.length > 0 && (
        <Fact name="Arguments">
          <Folded
            title="Exactly as they were sent"
            value={Object.fromEntries(folded.map(({ name, value }) => [name, value ?? null]))}
          />
        </Fact>
      )}
      {context !== null && (
        <Fact name="Context">
          <Folded title="As its caller gave it" value={context} isOpen={request === null} />
        </Fact>
      )}
    </dl>
  );
}
