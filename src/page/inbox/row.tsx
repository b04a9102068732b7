import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { sanitize } from '../../core/text.ts';
import type { InboxItem } from '../../web/protocol.ts';
import { Icon } from '../common/icon.tsx';
import { Age } from '../common/parts.tsx';
import { approvalLink } from '../common/route.ts';
import { HeadlineText } from './call.tsx';
import { decideNow, lacksPasskey, useCanDecide } from './decide.ts';

function Resolve({ item }: { item: InboxItem }): VNode {
  const isReady = useCanDecide();
  return (
    <div class="buttons">
      <button disabled={!isReady} onClick={() => decideNow(item, 'happened')}>
        It happened
      </button>
      <button disabled={!isReady} onClick={() => decideNow(item, 'did_not_happen')}>
        It did not
      </button>
    </div>
  );
}

interface Props {
  readonly item: InboxItem;
  readonly isOpen: boolean;
  readonly isSelected: boolean;
  readonly isSuspect: boolean;
  readonly onToggle: (item: InboxItem) => void;
}

export function Row({ item, isOpen, isSelected, isSuspect, onToggle }: Props): VNode {
  const { headline, signatures, in_doubt: isInDoubt } = item;
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => void (isOpen && row.current?.scrollIntoView({ block: 'nearest' })), [isOpen]);
  return (
    <li ref={row} class={`row ${isInDoubt ? 'doubt' : ''} ${isOpen ? 'open' : ''} ${isSelected ? 'selected' : ''}`}>
      {isInDoubt ? (
        <span class="lead">
          <Icon name="alert" />
        </span>
      ) : (
        <label class="lead">
          <input
            type="checkbox"
            aria-label={`Select: ${sanitize(headline.text)}`}
            checked={isSelected}
            onChange={() => onToggle(item)}
          />
        </label>
      )}
      <a href={approvalLink(item)} aria-current={isOpen || undefined}>
        <span class="headline">
          <HeadlineText headline={headline} />
          {isSuspect && (
            <span class="pill warn">
              <Icon name="alert" /> A value is not from the request
            </span>
          )}
        </span>
        <span class="aside">
          <Age at={item.requested_at} />
          {signatures && signatures.needed > 1 && (
            <span class="pill plain">
              {signatures.given} of {signatures.needed}
            </span>
          )}
        </span>
      </a>
      {item.can_resolve && !lacksPasskey(item) && <Resolve item={item} />}
    </li>
  );
}
