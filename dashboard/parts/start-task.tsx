import { useNavigate } from "@tanstack/react-router";
import { Plus } from "lucide-react";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { explain } from "../../src/protocol/errors.ts";
import type { OutputOf } from "../../src/protocol/operations/index.ts";
import { useAction, useRead } from "../data/queries.ts";
import { caller } from "../data/session.ts";
import { signal, useSignal } from "../data/signal.ts";
import { links } from "../links.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field, Select, TextArea } from "../ui/field.tsx";
import { Callout, Loaded } from "../ui/states.tsx";
import { Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";
import styles from "./start-task.module.css";

/** Set it to open the dialog from any page. */
export const isStartingTask = signal(false);

/** Outlives the dialog, so that Escape loses nothing. */
const draft = signal("");

function Form({ repositories }: OutputOf<"repositories.list">): ReactNode {
  const navigate = useNavigate();
  const start = useAction("plans.start", { showsError: true });
  const prompt = useSignal(draft);
  const [chosenId, setChosenId] = useState("");
  const [provider, setProvider] = useState("");
  const repository = repositories.find(({ id }) => id === chosenId) ?? repositories[0];

  if (!repository) {
    return (
      <Callout tone="neutral">
        <Words text="No running runner knows a repository yet. Run `muster init` in yours, and come back." />
      </Callout>
    );
  }

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (start.isPending || !repository) return;

    const { id: repositoryId, runnerId } = repository;
    const plan = await start.run({ repositoryId, runnerId, prompt, provider: provider || undefined });
    if (!plan) return;

    draft.set("");
    isStartingTask.set(false);
    toast(`Started. It lands on ${plan.target} once it passes the gate.`);
    await navigate(links.home());
  }

  return (
    <form className={styles.form} onSubmit={submit}>
      <TextArea
        aria-label="Task"
        placeholder="What should an agent do?"
        rows={3}
        required
        autoFocus={isStartingTask.get()}
        value={prompt}
        onChange={({ target }) => draft.set(target.value)}
      />
      {start.error && (
        <Callout tone="danger">
          <Words text={explain(start.error)} />
        </Callout>
      )}
      <div className={styles.choices}>
        <Field label="Repository">
          <Select value={repository.id} onChange={({ target }) => setChosenId(target.value)}>
            {repositories.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </Select>
        </Field>
        <Field label="Provider">
          <Select value={provider} onChange={({ target }) => setProvider(target.value)}>
            <option value="">Default</option>
            {repository.providers.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        </Field>
        <Button type="submit" kind="primary" isBusy={start.isPending}>
          Start
        </Button>
      </div>
    </form>
  );
}

export function StartTask(): ReactNode {
  // Each read is a question to every runner.
  const query = useRead("repositories.list", {}, { staleOn: () => false });
  return <Loaded query={query}>{(data) => <Form {...data} />}</Loaded>;
}

export function StartTaskButton(): ReactNode {
  if (!caller.canWrite) return null;

  return (
    <Button kind="primary" icon={Plus} onClick={() => isStartingTask.set(true)}>
      Start a task
    </Button>
  );
}

export function StartTaskDialog(): ReactNode {
  if (!useSignal(isStartingTask)) return null;

  return (
    <Dialog title="Start a task" onClose={() => isStartingTask.set(false)}>
      <StartTask />
    </Dialog>
  );
}
