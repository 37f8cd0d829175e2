import { useMutation } from "@tanstack/react-query";
import { Check, Copy, X } from "lucide-react";
import type { ComponentProps } from "react";
import { Button } from "./Button";

export function CopyButton({ text, ...props }: { text: string } & Pick<ComponentProps<typeof Button>, "variant" | "className">) {
  const { mutate, error, isSuccess, variables } = useMutation({ mutationFn: (copied: string) => navigator.clipboard.writeText(copied) });
  const isCopied = isSuccess && variables === text;
  return (
    <Button {...props} harmless icon={error ? X : isCopied ? Check : Copy} title={error?.message} onClick={() => mutate(text)}>
      {error ? "Not copied" : isCopied ? "Copied" : "Copy"}
    </Button>
  );
}
