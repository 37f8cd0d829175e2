import { Command as Menu } from "cmdk";
import { useEffect, useRef, useState } from "react";
import { useLocation } from "wouter";
import { type Command, reach } from "./commands";
import { useGroups } from "./useGroups";

/** It is open for as long as it is rendered. cmdk's own dialog would add a style tag, which the page's policy refuses. */
export function Palette({ onClose }: { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const [, navigate] = useLocation();
  const [text, setText] = useState("");
  const groups = Object.entries(useGroups(text)).filter(([, commands]) => commands.length > 0);

  const run = ({ to }: Command) => {
    dialog.current?.close(); // first, since that gives the focus back
    document.querySelector("main")?.focus({ preventScroll: true });
    if (typeof to === "string") navigate(to);
    else reach(to);
  };
  return (
    <dialog
      ref={dialog}
      aria-label="Commands"
      onClose={onClose}
      onClick={({ target, currentTarget }) => {
        if (target === currentTarget) currentTarget.close(); // on its backdrop
      }}
      className="mx-auto mt-4 w-xl max-w-[calc(100vw-2rem)] animate-appear rounded-xl border border-edge bg-raised text-ink shadow-2xl backdrop:bg-black/60 sm:mt-[12dvh]"
    >
      {/* Without its tab index, the dialog gives the focus to the input. */}
      <Menu label="Command" tabIndex={undefined} shouldFilter={false} vimBindings={false} loop>
        <Menu.Input
          value={text}
          onValueChange={setText}
          placeholder="A page, an agent, a run, or something to do…"
          className="h-12 w-full border-b px-4 outline-none placeholder:text-muted"
        />
        <Menu.List label="Commands" className="max-h-[min(28rem,60dvh)] scroll-py-2 overflow-y-auto p-2 outline-none">
          {groups.map(([heading, commands]) => (
            <Menu.Group key={heading} heading={<p className="px-2.5 pt-2 pb-1 text-xs text-muted">{heading}</p>}>
              {commands.map((command) => (
                <Menu.Item
                  key={command.id}
                  value={command.id}
                  onSelect={() => run(command)}
                  className="flex min-h-9 cursor-pointer items-center gap-2.5 rounded-lg px-2.5 aria-selected:bg-tint/10"
                >
                  <command.icon size={14} className="shrink-0 text-muted" />
                  <span className="truncate">{command.label}</span>
                  <span className="min-w-0 flex-1 truncate text-xs text-soft">{command.detail}</span>
                </Menu.Item>
              ))}
            </Menu.Group>
          ))}
        </Menu.List>
      </Menu>
    </dialog>
  );
}
