import { useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { AttachmentView } from "../../../src/protocol/artifacts.ts";
import { explain } from "../../../src/protocol/errors.ts";
import { download } from "../../data/api.ts";
import { Button } from "../../ui/button.tsx";
import { showHidden } from "../../ui/code-block.tsx";
import { formatSize, Muted } from "../../ui/text.tsx";
import { toast } from "../../ui/toast.tsx";
import styles from "./message.module.css";

/** Not SVG: opened in a tab of its own, it is a document of the dashboard's origin. */
const pictureTypes = /^image\/(png|jpeg|gif|webp|avif)$/;
const largestPictureBytes = 10 * 2 ** 20;

function Picture({ id, name, mediaType }: AttachmentView): ReactNode {
  const { data } = useQuery({ queryKey: ["content", id], queryFn: () => download(id), staleTime: "static" });
  const [url, setUrl] = useState<string>();

  useEffect(() => {
    if (!data) return;
    const made = URL.createObjectURL(new Blob([data], { type: mediaType }));
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [data, mediaType]);

  return url && <img src={url} alt={name} onError={() => setUrl(undefined)} />;
}

export function Attachment({ file }: { file: AttachmentView }): ReactNode {
  const [isBusy, setBusy] = useState(false);

  async function save(): Promise<void> {
    setBusy(true);
    try {
      const href = URL.createObjectURL(new Blob([await download(file.id)], { type: "application/octet-stream" }));
      Object.assign(document.createElement("a"), { href, download: file.name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      toast(explain(error), "danger");
    }
    setBusy(false);
  }

  return (
    <div className={styles.attachment}>
      {pictureTypes.test(file.mediaType) && file.size <= largestPictureBytes && <Picture {...file} />}
      <Button icon={Download} isBusy={isBusy} onClick={save}>
        <span>{showHidden(file.name)}</span> <Muted>{formatSize(file.size)}</Muted>
      </Button>
    </div>
  );
}
