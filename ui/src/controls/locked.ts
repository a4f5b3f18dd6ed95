import { createContext, useContext } from 'react';

/**
 * Set around the workspace for a read-only token. Every control in it is then disabled unless it is marked
 * as `viewing`, so a new control is locked without its author thinking of it.
 */
export const Locked = createContext(false);

export interface Lockable {
  /** It changes nothing and shows no data, so a read-only token may use it. */
  viewing?: boolean;
}

export function useDisabled({ disabled, viewing }: Lockable & { disabled?: boolean } = {}): boolean {
  const isLocked = useContext(Locked);
  return disabled === true || (isLocked && viewing !== true);
}
