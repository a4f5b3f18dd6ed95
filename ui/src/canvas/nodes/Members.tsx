import { CircleDashed, CircleDot, CircleX } from 'lucide-react';
import { formatCount } from '../../design/format';
import type { MemberHealth } from '../../generated';

export function describeMember(health: MemberHealth | undefined) {
  if (health && health.failures_in_a_row > 0) {
    return { tone: 'danger', Icon: CircleX, text: `down ×${formatCount(health.failures_in_a_row)}` };
  }
  if (health?.active) return { tone: 'ok', Icon: CircleDot, text: 'active' };
  return { tone: 'neutral', Icon: CircleDashed, text: 'standby' };
}

/** The sinks of a sink group, and which of them take data now. */
export function Members({ ids, health }: { ids: string[]; health: MemberHealth[] }) {
  return (
    <ul className="node-members">
      {ids.map((id) => {
        const member = health.find((each) => each.id === id);
        const { tone, Icon, text } = describeMember(member);
        return (
          <li key={id} data-member={id} data-tone={tone} title={member?.last_error ?? undefined}>
            <Icon aria-hidden />
            <span className="grow truncate">{id}</span>
            <b>{text}</b>
          </li>
        );
      })}
    </ul>
  );
}
