import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

export type Tone = 'neutral' | 'info' | 'ok' | 'warning' | 'danger';

export function Badge({ tone = 'neutral', className = '', ...rest }: ComponentProps<'span'> & { tone?: Tone }) {
  return <span className={`badge ${className}`} data-tone={tone} {...rest} />;
}

const NOTICE_ICONS = { neutral: Info, info: Info, ok: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

/** A message in a tinted box. Its icon repeats what the colour says. */
export function Notice({ tone, children, actions }: { tone: Tone; children: ReactNode; actions?: ReactNode }) {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon aria-hidden />
      <div className="grow">{children}</div>
      {actions}
    </div>
  );
}

/** Fills a place that has nothing to show, and says what to do. */
export function EmptyState({
  icon: Icon,
  title,
  children,
}: {
  icon?: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="empty-state">
      {Icon && <Icon aria-hidden />}
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function Meter({ percent, label, tone = 'info' }: { percent: number; label: string; tone?: Tone }) {
  const shown = Math.min(100, percent);
  return (
    <span className="meter" data-tone={tone} role="meter" aria-label={label} aria-valuenow={shown}>
      <span style={{ width: `${shown}%` }} />
    </span>
  );
}
