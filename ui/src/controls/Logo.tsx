import { Waves } from 'lucide-react';

export function Logo() {
  return (
    <span className="logo">
      <Waves aria-hidden />
      Leat
    </span>
  );
}
