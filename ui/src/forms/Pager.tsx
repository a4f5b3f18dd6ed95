import { ChevronFirst, ChevronLast, ChevronLeft, ChevronRight } from 'lucide-react';
import { IconButton } from '../controls';
import { formatCount } from '../design/format';
import { useDraft } from './draft';
import { DraftInput } from './DraftInput';

export const pageCount = (total: number, pageSize: number) => Math.max(1, Math.ceil(total / pageSize));

/** Pages count from 0 here, and from 1 for the user. With one page it shows nothing. */
export function Pager({ page, pages, onChange }: { page: number; pages: number; onChange: (page: number) => void }) {
  const go = (to: number) => onChange(Math.max(0, Math.min(pages - 1, to)));
  const draft = useDraft(String(page + 1), (text) => go((Number(text.replace(/\D/g, '')) || 1) - 1));
  if (pages < 2) return null;
  const step = (label: string, icon: typeof ChevronLeft, to: number) => (
    <IconButton
      small
      variant="quiet"
      label={label}
      icon={icon}
      disabled={to === page || to < 0 || to >= pages}
      onClick={() => go(to)}
    />
  );
  return (
    <nav className="pager small figure" aria-label="Pages">
      {step('First page', ChevronFirst, 0)}
      {step('Previous page', ChevronLeft, page - 1)}
      <DraftInput
        draft={draft}
        aria-label="Page"
        inputMode="numeric"
        style={{ width: `${String(pages).length + 3}ch` }}
      />
      <span className="muted">of {formatCount(pages)}</span>
      {step('Next page', ChevronRight, page + 1)}
      {step('Last page', ChevronLast, pages - 1)}
    </nav>
  );
}
