import type { LucideIcon } from 'lucide-react';
import type { ComponentProps } from 'react';
import { useDisabled, type Lockable } from './locked';

interface ButtonProps extends ComponentProps<'button'>, Lockable {
  variant?: 'default' | 'primary' | 'danger' | 'quiet';
  small?: boolean;
  icon?: LucideIcon;
}

export function Button(props: ButtonProps) {
  const { variant = 'default', small, icon: Icon, className = '', viewing, disabled, children, ...rest } = props;
  const isDisabled = useDisabled({ disabled, viewing });
  return (
    <button
      type="button"
      className={`button ${className}`}
      data-variant={variant}
      data-small={small}
      disabled={isDisabled}
      {...rest}
    >
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

/** A button that shows only an icon. The label is its tooltip and its name for screen readers. */
export function IconButton({ label, className = '', ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button className={`icon-button ${className}`} aria-label={label} title={label} {...rest} />;
}
