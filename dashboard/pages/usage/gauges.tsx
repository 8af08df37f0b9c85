// How full something is: a quota's window, or a budget's cap.

import type { ReactNode } from "react";
import type { Tone } from "../../ui/status.tsx";
import { formatShare } from "../../ui/text.tsx";
import styles from "./gauges.module.css";

interface GaugesProps {
  name: string;
  /** By default, the name. */
  title?: ReactNode;
  end: ReactNode;
  children: ReactNode;
}

export function Gauges({ name, title = name, end, children }: GaugesProps): ReactNode {
  return (
    <article aria-label={name} className={styles.gauges}>
      <div className={styles.heading}>
        <h3>{title}</h3>
        {end}
      </div>
      {children}
    </article>
  );
}

interface GaugeLineProps {
  label: string;
  value: string;
  tone: Tone;
  /** These three are shares, from 0 to 1. */
  used: number;
  forecast?: number;
  mark?: number;
  children?: ReactNode;
}

function width(share: number): string {
  return `${Math.min(1, share) * 100}%`;
}

/** The words say all that the bar does. */
export function GaugeLine({ label, value, tone, used, forecast = used, mark, children }: GaugeLineProps): ReactNode {
  return (
    <div className={styles.line}>
      <div className={styles.words}>
        <span>{label}</span> <span>{value}</span>
      </div>
      <div className={styles.bar} data-tone={tone}>
        <span className={styles.forecast} style={{ width: width(forecast) }} />
        <span style={{ width: width(used) }} />
        {mark !== undefined && <i title={`The target is ${formatShare(mark)}`} style={{ left: width(mark) }} />}
      </div>
      {children && <div className={styles.notes}>{children}</div>}
    </div>
  );
}
