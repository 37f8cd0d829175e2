import { Component, type ReactNode } from "react";
import { ErrorState } from "../ui";

interface Props {
  path: string;
  children: ReactNode;
}

/** Keeps the shell up when a page fails, as it does when its script went with an older covey. */
export class PageBoundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate(before: Props) {
    if (this.state.error && before.path !== this.props.path) this.setState({ error: undefined });
  }

  override render() {
    const { error } = this.state;
    return error ? <ErrorState error={error} onRetry={() => location.reload()} /> : this.props.children;
  }
}
