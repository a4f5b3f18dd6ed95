import { X } from 'lucide-react';
import { attempt, Disclosure, IconButton, Notice } from '../controls';
import { formatCount, plural } from '../design/format';
import { formatMoment } from '../design/wording';
import { Prose } from '../forms/Prose';
import type { Bulletin } from '../generated';
import { useLive, useSession } from '../session/context';

const TONES = { info: 'info', warning: 'warning', error: 'danger' } as const;
const toneOf = ({ level, is_resolved }: Bulletin) => (is_resolved ? 'neutral' : TONES[level]);

/** The newest message, with the earlier ones folded. */
export function Bulletins({ id }: { id: string }) {
  const session = useSession();
  const [newest, ...earlier] = useLive((live) => live.processors.get(id)?.bulletins) ?? [];
  if (!newest) return null;
  const clear = (
    <IconButton
      small
      variant="quiet"
      icon={X}
      label="Clear messages"
      onClick={() => attempt(session.api.postBulletinsClear({ id }))}
    />
  );
  return (
    <section className="bulletins" aria-label="Messages">
      <Notice tone={toneOf(newest)} actions={clear}>
        <Message {...newest} />
      </Notice>
      {earlier.length > 0 && (
        <Disclosure summary={plural(earlier.length, 'earlier message')}>
          <div className="bulletins">
            {earlier.map((bulletin) => (
              <Notice key={bulletin.level + bulletin.message} tone={toneOf(bulletin)}>
                <Message {...bulletin} />
              </Notice>
            ))}
          </div>
        </Disclosure>
      )}
    </section>
  );
}

function Message({ message, count, last_at, is_resolved }: Bulletin) {
  return (
    <>
      <p className="bulletin-text">
        <Prose>{message}</Prose>
      </p>
      {/* A count that ticks would have a screen reader repeat the message. */}
      <p className="small figure" aria-live="off">
        {count > 1 ? `${formatCount(count)} times, last at` : 'At'} {formatMoment(last_at)}
        {is_resolved && ' · It has worked since.'}
      </p>
    </>
  );
}
