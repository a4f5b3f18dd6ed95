import type { ComponentProps, KeyboardEvent } from 'react';
import { TextInput } from '../controls';
import type { Draft } from './draft';

/** Enter or leaving the field applies the draft, and Escape takes it back. */
export function draftBindings(draft: Draft) {
  return {
    value: draft.text,
    onChange: (event: { target: { value: string } }) => draft.change(event.target.value),
    onBlur: draft.commit,
    onKeyDown(event: KeyboardEvent) {
      const addsLine = event.target instanceof HTMLTextAreaElement && !event.ctrlKey && !event.metaKey;
      if (event.key === 'Enter' && !addsLine) draft.commit();
      else if (event.key !== 'Escape' || !draft.revert()) return;
      event.preventDefault();
      event.stopPropagation();
    },
  };
}

export function DraftInput({ draft, ...rest }: ComponentProps<'input'> & { draft: Draft }) {
  return <TextInput aria-invalid={draft.error !== undefined} {...draftBindings(draft)} {...rest} />;
}
