// A review that is being written. The browser keeps it, so that a reload or a visit to another page loses nothing.

import { useState } from "react";
import { storageKey } from "../../data/outbox.ts";
import { type Commenting, isSameLine, type LineComment } from "../../parts/changes/comments.ts";

interface Written {
  summary: string;
  comments: LineComment[];
}

export interface ReviewDraft extends Commenting, Written {
  setSummary(summary: string): void;
  clear(): void;
}

const blank: Written = { summary: "", comments: [] };

function load(item: string): Written {
  try {
    return { ...blank, ...JSON.parse(localStorage.getItem(item) ?? "{}") };
  } catch {
    return blank;
  }
}

/** Give the component that calls it the submission's id as its `key`. */
export function useReviewDraft(submissionId: string): ReviewDraft {
  const item = storageKey("review", submissionId);
  const [written, setWritten] = useState(() => load(item));

  function change(part: Partial<Written>): void {
    const next = { ...written, ...part };
    setWritten(next);
    if (next.summary === "" && next.comments.length === 0) localStorage.removeItem(item);
    else localStorage.setItem(item, JSON.stringify(next));
  }

  const without = (gone: LineComment): LineComment[] => written.comments.filter((each) => !isSameLine(each, gone));
  return {
    ...written,
    set: (comment) => change({ comments: [...without(comment), comment] }),
    remove: (comment) => change({ comments: without(comment) }),
    setSummary: (summary) => change({ summary }),
    clear: () => change(blank),
  };
}
