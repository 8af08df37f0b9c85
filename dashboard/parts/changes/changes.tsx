// What some work changes, file by file.

import { useQuery } from "@tanstack/react-query";
import { ChevronRight, FileDiff } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import type { ChangedFile, DiffView } from "../../../src/protocol/diffs.ts";
import { explain } from "../../../src/protocol/errors.ts";
import { count } from "../../../src/protocol/text.ts";
import { Button } from "../../ui/button.tsx";
import { Select } from "../../ui/field.tsx";
import { Callout, Empty } from "../../ui/states.tsx";
import { Badge } from "../../ui/status.tsx";
import { formatSize, Words } from "../../ui/text.tsx";
import styles from "./changes.module.css";
import type { Commenting } from "./comments.ts";
import { Patch } from "./patch.tsx";
import { reveal } from "./patch-lines.ts";

interface ChangesProps {
  diff: DiffView | null;
  /** Asks for the same diff, of only this file. */
  readFile(path: string): Promise<{ diff: DiffView | null }>;
  commenting?: Commenting | undefined;
}

const modeNames: Record<string, string> = {
  100644: "plain file",
  100755: "executable",
  120000: "link",
  160000: "submodule",
};
function describeMode({ change, modes }: ChangedFile): string | undefined {
  if (change === "deleted" || modes.old === modes.new) return undefined;
  if (change === "added") return modes.new === "100644" ? undefined : modeNames[modes.new];
  return `${modeNames[modes.old] ?? modes.old} → ${modeNames[modes.new] ?? modes.new}`;
}

function whyNoLines({ omitted, change, bytes }: ChangedFile): string {
  if (omitted === "binary") return `A binary file of ${formatSize(bytes)}.`;
  if (omitted === "too-large")
    return `This change, to a file of ${formatSize(bytes)}, is too large to show. \`muster diff\` prints it.`;
  if (omitted) return `Not loaded, to keep the page quick. The file is ${formatSize(bytes)}.`;
  return change === "added" || change === "deleted" ? "An empty file." : "Its content is the same.";
}

function Counts({ files }: { files: ChangedFile[] }): ReactNode {
  const sum = (side: "added" | "deleted"): number => files.reduce((total, file) => total + file[side], 0);
  return (
    <span className={styles.counts}>
      {sum("added") > 0 && <span data-tone="success">+{sum("added")}</span>}
      {sum("deleted") > 0 && <span data-tone="danger">−{sum("deleted")}</span>}
    </span>
  );
}

function File({
  id,
  listed,
  diff,
  readFile,
  commenting,
}: ChangesProps & { id: string; listed: ChangedFile }): ReactNode {
  const { path, oldPath, change } = listed;
  const commented = commenting?.comments.filter((comment) => comment.path === path).length ?? 0;
  const [isOpen, setOpen] = useState(true);
  const [isAsked, setAsked] = useState(commented > 0);
  const own = useQuery({
    queryKey: ["changed-file", diff?.from, diff?.to, path],
    queryFn: () => readFile(path),
    enabled: listed.omitted === "deferred" && isAsked,
    staleTime: "static",
  });
  const file = own.data?.diff?.files[0] ?? listed;
  const mode = describeMode(file);

  return (
    <article id={id} className={styles.file} aria-label={reveal(path)}>
      <button type="button" className={styles.header} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRight />
        <code>
          {oldPath !== undefined && <span className={styles.oldPath}>{reveal(oldPath)} → </span>}
          {reveal(path)}
        </code>
        {change !== "modified" && <Badge tone={change === "deleted" ? "danger" : "neutral"}>{change}</Badge>}
        {mode && <Badge tone="warning">{mode}</Badge>}
        {commented > 0 && <Badge tone="accent">{count(commented, "comment")}</Badge>}
        <Counts files={[file]} />
      </button>
      {isOpen && file.patch && <Patch path={path} patch={file.patch} commenting={commenting} />}
      {isOpen && !file.patch && (
        <div className={styles.absent}>
          <p>
            <Words text={own.error ? explain(own.error) : whyNoLines(file)} />
          </p>
          {file.omitted === "deferred" && (
            <Button isBusy={own.isFetching} onClick={() => (isAsked ? own.refetch() : setAsked(true))}>
              Load it
            </Button>
          )}
        </div>
      )}
    </article>
  );
}

export function Changes(props: ChangesProps): ReactNode {
  const prefix = useId();
  const { files = [], total = 0 } = props.diff ?? {};
  if (total === 0) return <Empty icon={FileDiff} title="No changes" />;

  return (
    <div className={styles.changes}>
      <div className={styles.summary}>
        <strong>{count(total, "file")} changed</strong>
        <Counts files={files} />
        {files.length > 3 && (
          <Select
            aria-label="Go to a file"
            value=""
            onChange={({ target }) => document.getElementById(prefix + target.value)?.scrollIntoView()}
          >
            <option value="">Go to a file</option>
            {files.map(({ path }, index) => (
              <option key={path} value={index}>
                {reveal(path)}
              </option>
            ))}
          </Select>
        )}
      </div>
      {total > files.length && (
        <Callout tone="warning">
          <Words text={`Only the first ${files.length} files are listed. \`muster diff\` prints them all.`} />
        </Callout>
      )}
      {files.map((file, index) => (
        <File key={file.path} id={prefix + index} listed={file} {...props} />
      ))}
    </div>
  );
}
