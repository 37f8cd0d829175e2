export function UnreadMark() {
  return <span role="img" aria-label="Unread" title="Unread" className="mx-0.5 size-1.75 shrink-0 rotate-45 bg-good" />;
}
