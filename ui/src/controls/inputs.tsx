import { ChevronDown, ChevronRight } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { useDisabled } from './locked';

export function TextInput({ className = '', ...rest }: ComponentProps<'input'>) {
  return (
    <input
      className={`input ${className}`}
      spellCheck={false}
      autoComplete="off"
      {...rest}
      disabled={useDisabled(rest)}
    />
  );
}

export function TextArea({ className = '', ...rest }: ComponentProps<'textarea'>) {
  return <textarea className={`input ${className}`} {...rest} disabled={useDisabled(rest)} />;
}

export function Select({ className = '', ...rest }: ComponentProps<'select'>) {
  return (
    <span className={`select ${className}`}>
      <select className="input" {...rest} disabled={useDisabled(rest)} />
      <ChevronDown aria-hidden />
    </span>
  );
}

/** A checkbox with no label beside it. */
export function Tick(props: ComponentProps<'input'>) {
  return <input type="checkbox" {...props} disabled={useDisabled(props)} />;
}

export function Checkbox({ children, ...rest }: ComponentProps<'input'>) {
  return (
    <label className="checkbox">
      <Tick {...rest} />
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
