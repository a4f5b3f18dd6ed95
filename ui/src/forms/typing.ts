/** Text on its way from a field into the flow, with the value that it began from. */

import { ApiFailure } from '../api/client';
import { messageOf } from '../controls';
import { resolveConflict, showUnsaved } from '../session/conflicts';
import type { OpenDraft } from '../session/drafts';
import { flowView, showView } from '../session/flow';
import type { Session } from '../session/session';
import { valueAt, type Path } from './settings';
import { toText } from './values';

export interface Typed {
  text: string;
  /** Why it was refused. */
  error?: string;
}

export interface Destination {
  save: (text: string) => unknown;
  /** The key of the flow file that `save` writes, if it is one. */
  path?: Path;
}

/** How often a save is tried while other people's edits keep getting in first. */
const TRIES = 3;

const storedAt = (session: Session, path?: Path) => (path ? toText(valueAt(flowView(session).flow, path)) : '');

export class Typing implements OpenDraft {
  private typed?: Typed;
  private committed?: Typed;
  private begun?: { from: string };
  private saving = Promise.resolve();
  private destination?: Destination;
  private isShown = false;

  constructor(
    private readonly session: Session,
    private readonly show: (typed?: Typed) => void,
  ) {}

  get isRefused() {
    return this.typed?.error !== undefined;
  }

  aim(destination: Destination) {
    this.destination = destination;
  }

  change(text: string) {
    this.begun ??= { from: storedAt(this.session, this.destination?.path) };
    this.hold({ text });
  }

  /** Says whether there was anything to take back. */
  revert() {
    const hadText = this.typed !== undefined;
    this.hold(undefined);
    return hadText;
  }

  commit() {
    const { typed, destination } = this;
    if (typed && destination && typed !== this.committed) {
      this.committed = typed;
      this.saving = this.saving.then(() => this.send(typed, destination));
    }
    return this.saving;
  }

  enter() {
    this.isShown = true;
  }

  /** The field is going, so this is the last chance for its text. */
  leave() {
    this.isShown = false;
    void this.commit();
  }

  private hold(typed: Typed | undefined) {
    this.typed = typed;
    if (typed) this.session.drafts.add(this);
    else {
      this.session.drafts.delete(this);
      this.begun = undefined;
    }
    this.show(typed);
  }

  private async send(typed: Typed, destination: Destination) {
    let error: string | undefined;
    // The text must not end up in another flow that has been opened meanwhile.
    if (this.begun && !this.session.closed.aborted)
      error = await this.save(typed.text, destination).then(() => undefined, messageOf);
    if (error !== undefined && !this.isShown) showUnsaved(typed.text, error);
    if (this.typed === typed) this.hold(error !== undefined && this.isShown ? { text: typed.text, error } : undefined);
  }

  private async save(mine: string, { save, path }: Destination) {
    const { begun } = this;
    let text: string | undefined = mine;
    for (let tries = 1; begun; tries++) {
      // Again after the answer, since the dialog may have been open for long.
      for (
        let theirs = storedAt(this.session, path);
        theirs !== begun.from && theirs !== text;
        theirs = storedAt(this.session, path)
      ) {
        text = await resolveConflict(this.session, { subject: path?.join('.') ?? '', theirs, mine: text });
        if (text === undefined) return;
        begun.from = theirs;
      }
      try {
        await save(text);
        begun.from = storedAt(this.session, path);
        return;
      } catch (error) {
        if (!(error instanceof ApiFailure && error.error.code === 'stale') || tries === TRIES) throw error;
        const view = await this.session.api.getFlow();
        if (view) showView(this.session, view);
      }
    }
  }
}
