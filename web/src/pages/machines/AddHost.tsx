import { api, unwrap } from "../../api/client";
import { useForm } from "../../lib/form";
import { Button, FormError, FormField, Modal } from "../../ui";

const blank = { name: "", destination: "" };

const add = ({ name, destination }: typeof blank) => unwrap(api.POST("/api/v1/hosts", { body: { name: name.trim(), destination: destination.trim() } }));

const verbatim = { spellCheck: false, autoComplete: "off", autoCapitalize: "off" };

export function AddHost({ onClose }: { onClose: () => void }) {
  const { values, set, error, submit, isPending, discard } = useForm("add a host", blank, add, onClose);
  const cancel = () => {
    discard();
    onClose();
  };
  const action = (
    <Button type="submit" variant="primary" busy={isPending}>
      Connect and add
    </Button>
  );
  return (
    <Modal title="Add a host" action={action} onSubmit={submit} onClose={cancel}>
      <FormField error={error} name="name" label="Name" hint="What its runs are marked with.">
        {(control) => <input {...control} {...verbatim} required placeholder="box" value={values.name} onChange={(event) => set({ name: event.target.value })} />}
      </FormField>
      <FormField error={error} name="destination" label="SSH destination" hint="What you would give ssh. Your own SSH settings and keys apply.">
        {(control) => <input {...control} {...verbatim} required placeholder="me@box" value={values.destination} onChange={(event) => set({ destination: event.target.value })} />}
      </FormField>
      <FormError error={error} fields={Object.keys(blank)} />
    </Modal>
  );
}
