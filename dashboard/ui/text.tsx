// Times, money and other values, each written one way.

import { Fragment, type ReactNode } from "react";
import { shortCommit } from "../../src/protocol/text.ts";
import { signal, useSignal } from "../data/signal.ts";
import styles from "./text.module.css";

const clock = signal(Date.now());
setInterval(() => clock.set(Date.now()), 15_000);

/** Moves every 15 s. */
export function useNow(): number {
  return useSignal(clock);
}

const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en-US", { style: "narrow" });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function formatUsd(amount: number): string {
  return amount > 0 && amount < 0.005 ? "<$0.01" : dollars.format(amount);
}

export function formatCount(amount: number): string {
  return compact.format(amount);
}

export function formatShare(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

function formatOffset(offsetMs: number): string {
  const minutes = Math.trunc(offsetMs / 60_000);
  if (minutes === 0) return "just now";
  if (Math.abs(minutes) < 60) return relative.format(minutes, "minute");

  const hours = Math.trunc(minutes / 60);
  return Math.abs(hours) < 48 ? relative.format(hours, "hour") : relative.format(Math.trunc(hours / 24), "day");
}

export function Time({ at }: { at: string }): ReactNode {
  const date = new Date(at);
  return (
    <time dateTime={at} title={dateAndTime.format(date)} className={styles.figure}>
      {formatOffset(date.getTime() - useNow())}
    </time>
  );
}

export function Commit({ id }: { id: string }): ReactNode {
  return <code title={id}>{shortCommit(id)}</code>;
}

export function Code({ children }: { children: ReactNode }): ReactNode {
  return <code className={styles.code}>{children}</code>;
}

export function Muted({ children }: { children: ReactNode }): ReactNode {
  return <span className={styles.muted}>{children}</span>;
}

/** One of Muster's own messages, in which commands are between backticks. */
export function Words({ text }: { text: string }): ReactNode {
  return text.split(/`([^`\n]+)`/).map((part, index) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a part has only its place
    <Fragment key={index}>{index % 2 ? <Code>{part}</Code> : part}</Fragment>
  ));
}
