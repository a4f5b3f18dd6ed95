/** A change that would do more than change the flow asks first. Until the answer, nothing has happened. */

import { create } from 'zustand';
import { ApiFailure } from '../api/client';
import type { Consent, Question } from '../generated';

export interface Asking {
  question: Question;
  /** Whether the last answer no longer covers it. */
  again: boolean;
  /** With nothing, the change is called off. */
  answer: (consent?: Consent) => void;
}

export const useConsent = create<{ asking?: Asking; timesDeclined: number }>(() => ({ timesDeclined: 0 }));

function ask(question: Question, again: boolean) {
  useConsent.getState().asking?.answer();
  return new Promise<Consent | undefined>((resolve) => {
    function answer(consent?: Consent) {
      useConsent.setState(({ timesDeclined }) => ({
        asking: undefined,
        timesDeclined: consent ? timesDeclined : timesDeclined + 1,
      }));
      resolve(consent);
    }
    useConsent.setState({ asking: { question, again, answer } });
  });
}

/** Sends a request, and again with the answer if it asks. Resolves to nothing if the user calls it off. */
export async function withConsent<Reply>(send: (consent: Consent) => Promise<Reply>): Promise<Reply | undefined> {
  let consent: Consent | undefined = {};
  while (consent) {
    try {
      return await send(consent);
    } catch (error) {
      if (!(error instanceof ApiFailure && error.error.question)) throw error;
      consent = await ask(error.error.question, consent.agreed !== undefined);
    }
  }
  return undefined;
}
