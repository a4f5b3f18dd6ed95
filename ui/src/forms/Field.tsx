import { useId, type ReactNode } from 'react';
import { Prose } from './Prose';

/** What ties a control to its label and notes. */
export interface ControlProps {
  id: string;
  'aria-describedby': string;
  'aria-invalid': boolean;
}

export interface FieldProps {
  label: string;
  /** Replaces the label's line, for a field whose name is edited too. */
  heading?: ReactNode;
  /** Whether the control brings its own label, and so stands on the label's line. */
  inline?: boolean;
  help?: string;
  /** The place in the flow file, by which a problem finds its field. */
  path?: string[];
  errors?: (string | undefined)[];
  /** Shown at the far end of the label's line. */
  corner?: ReactNode;
  /** Shown right under the control. */
  result?: ReactNode;
  children: (control: ControlProps) => ReactNode;
}

export function Field({ label, heading, inline, help, path, errors = [], corner, result, children }: FieldProps) {
  const id = useId();
  const messages = errors.filter((message) => message !== undefined);
  const control = children({ id, 'aria-describedby': `${id}-notes`, 'aria-invalid': messages.length > 0 });
  return (
    <div className="field" data-path={path && JSON.stringify(path)}>
      <div className="row field-heading">
        <div className="grow">{inline ? control : (heading ?? <label htmlFor={id}>{label}</label>)}</div>
        {corner}
      </div>
      {!inline && control}
      <div id={`${id}-notes`} className="field-notes small">
        {messages.length === 0 && result}
        <Errors messages={messages} />
        {help && (
          <p className="muted">
            <Prose>{help}</Prose>
          </p>
        )}
      </div>
    </div>
  );
}

export function Errors({ messages }: { messages: (string | undefined)[] }) {
  return [...new Set(messages)].map(
    (message) =>
      message && (
        <p key={message} className="field-error small" role="alert">
          <Prose>{message}</Prose>
        </p>
      ),
  );
}
