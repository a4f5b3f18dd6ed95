import { snippetCompletion, type Completion, type CompletionSource } from '@codemirror/autocomplete';
import type { ExpressionFunction } from '../../generated';
import { expectedAt } from './placeholders';

/** Asked only once there is something to complete. */
export interface Vocabulary {
  parameters: () => string[];
  /** Absent where `${…}` is not evaluated. */
  expression?: () => Promise<{ functions: ExpressionFunction[]; attributes: [name: string, hint: string][] }>;
}

export function completeFrom(vocabulary: () => Vocabulary): CompletionSource {
  return async ({ state, pos }) => {
    const expected = expectedAt(state.sliceDoc(0, pos));
    if (!expected) return null;
    const offer = (options: Completion[]) => ({ from: pos - expected.typed.length, options, validFor: /^[\w.-]*$/ });
    const { parameters, expression } = vocabulary();

    if (expected.kind === 'parameter') {
      const closing = state.sliceDoc(pos, pos + 1) === '}' ? '' : '}';
      return offer(parameters().map((label) => ({ label, apply: label + closing })));
    }
    if (!expression) return null;
    const { functions, attributes } = await expression();
    const calls = functions.filter((known) => known.takes_subject === (expected.kind === 'function')).map(call);
    const names = attributes.map(([label, detail]) => ({ label, detail, boost: 1, apply: quoted(label) }));
    return offer(expected.kind === 'subject' ? [...names, ...calls] : calls);
  };
}

const quoted = (name: string) => (/^[a-z_][\w.-]*$/i.test(name) ? name : `'${name.replace(/['\\]/g, '\\$&')}'`);

function call({ name, signature, help }: ExpressionFunction): Completion {
  const template = signature.includes('()') ? `${name}()` : `${name}(\${})`;
  return snippetCompletion(template, { label: name, detail: signature.slice(name.length), info: help });
}
