import { CircleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button, Empty, PageHeader } from "../ui";

interface Props {
  path: string;
  isDisconnected: boolean;
  children: ReactNode;
}

/** Keeps the shell up when a page fails, as it does when the daemon is away or its script went with an older covey. */
export class PageBoundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override componentDidUpdate(before: Props) {
    if (!this.state.error) return;
    if (before.path !== this.props.path) this.setState({ error: undefined });
    // Only a reload makes a browser ask again for a script that it failed to get.
    else if (before.isDisconnected && !this.props.isDisconnected) location.reload();
  }

  override render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <>
        <PageHeader title="This page did not load" />
        {this.props.isDisconnected ? (
          <Empty icon={CircleAlert} title="It loads once the connection is back" />
        ) : (
          <Empty icon={CircleAlert} title="Reload it: covey may have restarted since you opened this tab">
            <p className="mb-3 text-xs wrap-anywhere">{error.message}</p>
            <Button onClick={() => location.reload()}>Reload</Button>
          </Empty>
        )}
      </>
    );
  }
}
