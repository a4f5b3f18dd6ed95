import { Component, type ReactNode } from 'react';
import { Button, EmptyState, messageOf } from '../controls';

/** Keeps a fault in one part of the window from blanking the rest, with its Stop button. */
export class Boundary extends Component<{ children: ReactNode }, { failure?: string }> {
  override state: { failure?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { failure: messageOf(error) };
  }

  override render() {
    if (this.state.failure === undefined) return this.props.children;
    return (
      <EmptyState title="This part of the window failed">
        <p>The flow itself is not affected. {this.state.failure}</p>
        <Button viewing onClick={() => this.setState({ failure: undefined })}>
          Try again
        </Button>
      </EmptyState>
    );
  }
}
