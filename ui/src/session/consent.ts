/** A change that would do more than change the flow asks first. Until the answer, nothing has happened. */

import { ApiFailure } from '../api/client';
import type { Consent, Question } from '../generated';
import type { Session } from './session';

export interface Asking {
  question: Question;
  /** Whether the last answer no longer covers it. */
  again: boolean;
  /** With nothing, the change is called off. */
  answer: (consent?: Consent) => void;
}

function ask(session: Session, question: Question, again: boolean) {
  session.consent.getState().asking?.answer();
  return new Promise<Consent | undefined>((resolve) => {
    function answer(consent?: Consent) {
      session.consent.setState(({ timesDeclined }) => ({
        asking: undefined,
        timesDeclined: consent ? timesDeclined : timesDeclined + 1,
      }));
      resolve(consent);
    }
    session.consent.setState({ asking: { question, again, answer } });
  });
}

/** Sends a request, and again with the answer if it asks. Resolves to nothing if the user calls it off. */
export async function withConsent<Reply>(
  session: Session,
  send: (consent: Consent) => Promise<Reply>,
): Promise<Reply | undefined> {
  let consent: Consent | undefined = {};
  while (consent) {
    try {
      return await send(consent);
    } catch (error) {
      if (!(error instanceof ApiFailure && error.error.question)) throw error;
      consent = await ask(session, error.error.question, consent.agreed !== undefined);
    }
  }
  return undefined;
}
