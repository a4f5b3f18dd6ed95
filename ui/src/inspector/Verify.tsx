import { Check, CircleAlert } from 'lucide-react';
import { useState } from 'react';
import { api } from '../api/client';
import { attempt, Button, messageOf } from '../controls';
import { Prose } from '../forms/Prose';
import { saveSetting } from '../forms/settings';
import type { VerifyReply } from '../generated';
import { useEditing } from '../state/edit';

/** An answer is shown only while `settings` are those that it was given for. */
export function Verify({ id, settings }: { id: string; settings: object }) {
  const now = JSON.stringify(settings);
  const saving = useEditing(({ unsaved }) => unsaved > 0);
  const [asked, setAsked] = useState<{ about: string; reply?: VerifyReply }>();
  const current = asked?.about === now ? asked : undefined;

  async function verify() {
    setAsked({ about: now });
    const reply = await api
      .post<VerifyReply>('verify', { id })
      .catch((error: unknown) => ({ ok: false, message: messageOf(error), offer: null }));
    setAsked({ about: now, reply });
  }

  const offer = current?.reply?.offer;
  return (
    <div className="row verify">
      <Button aria-busy={saving || (current && !current.reply)} onClick={() => void verify()}>
        Verify
      </Button>
      <output
        className="grow small toned"
        data-tone={current?.reply ? (current.reply.ok ? 'ok' : 'danger') : 'neutral'}
      >
        {current?.reply && (current.reply.ok ? <Check aria-hidden /> : <CircleAlert aria-hidden />)}
        <Prose>{current ? (current.reply?.message ?? 'Trying…') : 'Tries these settings for real.'}</Prose>
      </output>
      {offer && (
        <Button onClick={() => attempt(saveSetting(['processors', id, ...offer.path], offer.value))}>
          {offer.label}
        </Button>
      )}
    </div>
  );
}
