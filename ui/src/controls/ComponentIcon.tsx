import {
  ArrowDownToLine,
  ArrowRightLeft,
  ArrowUpFromLine,
  Boxes,
  CircleHelp,
  Funnel,
  LogIn,
  LogOut,
  Plug,
  Split,
  StickyNote,
  type LucideIcon,
} from 'lucide-react';
import type { Category } from '../generated';

/** A category of the catalog, or one of the two things on the canvas that have no type. */
export type IconKind = Category | 'group' | 'note';

const BY_KIND: Record<IconKind, LucideIcon> = {
  source: ArrowDownToLine,
  transform: ArrowRightLeft,
  route: Split,
  sink: ArrowUpFromLine,
  structure: Funnel,
  service: Plug,
  group: Boxes,
  note: StickyNote,
};

const BY_TYPE: Record<string, LucideIcon> = { InputPort: LogIn, OutputPort: LogOut };

export function toneOfKind(kind: IconKind | undefined) {
  return kind === 'source' || kind === 'transform' || kind === 'route' || kind === 'sink' ? kind : 'neutral';
}

/** With no kind, it stands for a type that this version does not know. */
export function ComponentIcon({ kind, type = '' }: { kind: IconKind | undefined; type?: string }) {
  const Icon = kind ? (BY_TYPE[type] ?? BY_KIND[kind]) : CircleHelp;
  return (
    <span className="component-icon" data-tone={toneOfKind(kind)}>
      <Icon aria-hidden />
    </span>
  );
}
