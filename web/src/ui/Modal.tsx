import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { Button } from "./Button";

interface Props {
  title: string;
  /** The button that submits. */
  action: ReactNode;
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** A form in a modal dialog, which is open for as long as it is rendered. */
export function Modal({ title, action, onSubmit, onClose, children }: Props) {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const [opener] = useState(document.activeElement);
  useEffect(() => {
    dialog.current?.showModal();
    // The browser gives the focus back from a dialog that is closed, but not from one that is removed.
    return () => {
      if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    };
  }, [opener]);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      onClose={onClose}
      className="m-auto w-md max-w-[calc(100vw-2rem)] animate-appear rounded-xl border border-edge bg-raised text-ink shadow-2xl backdrop:bg-black/60"
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <div className="space-y-4 p-5">
          <h2 id={id} className="font-serif text-2xl wrap-anywhere">
            {title}
          </h2>
          {children}
        </div>
        <div className="flex justify-end gap-2 border-t px-5 py-3">
          <Button variant="ghost" harmless onClick={() => dialog.current?.close()}>
            Cancel
          </Button>
          {action}
        </div>
      </form>
    </dialog>
  );
}
