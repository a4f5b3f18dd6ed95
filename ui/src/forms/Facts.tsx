import type { ReactNode } from 'react';

/** Names and their values. One with no value is left out. */
export function Facts({ facts, className = '' }: { facts: [string, ReactNode][]; className?: string }) {
  return (
    <dl className={`facts ${className}`}>
      {facts.map(
        ([name, value]) =>
          (value ?? false) !== false && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
