import { ChevronDown, ChevronRight } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

export function TextInput({ className = '', ...rest }: ComponentProps<'input'>) {
  return <input className={`input ${className}`} spellCheck={false} autoComplete="off" {...rest} />;
}

export function Select({ className = '', ...rest }: ComponentProps<'select'>) {
  return (
    <span className={`select ${className}`}>
      <select className="input" {...rest} />
      <ChevronDown aria-hidden />
    </span>
  );
}

export function Checkbox({ children, ...rest }: ComponentProps<'input'>) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...rest} />
      {children}
    </label>
  );
}

export function Disclosure({ summary, children, ...rest }: ComponentProps<'details'> & { summary: ReactNode }) {
  return (
    <details className="disclosure" {...rest}>
      <summary>
        <ChevronRight aria-hidden />
        {summary}
      </summary>
      {children}
    </details>
  );
}
