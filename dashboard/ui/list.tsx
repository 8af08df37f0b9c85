import { Link } from "@tanstack/react-router";
import type { ReactNode } from "react";
import type { Address } from "../links.ts";
import styles from "./list.module.css";
import { Muted } from "./text.tsx";

/** A card of `Row`s. Past a few hundred, use `LongList`. */
export function List({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.list}>{children}</div>;
}

interface RowProps {
  title: ReactNode;
  icon?: ReactNode;
  /** A second line. */
  about?: ReactNode;
  /** Makes the whole row a link. Buttons among its children still work. */
  link?: Address;
  /** At the far end. */
  children?: ReactNode;
}

export function Row({ title, icon, about, link, children }: RowProps): ReactNode {
  return (
    <div className={styles.row}>
      {icon}
      <div className={styles.words}>
        <div className={styles.title}>
          {link ? (
            <Link {...link} className={styles.link}>
              {title}
            </Link>
          ) : (
            title
          )}
        </div>
        {about && <div className={styles.about}>{about}</div>}
      </div>
      {children && <div className={styles.end}>{children}</div>}
    </div>
  );
}

/** The last row of a list that is cut short. Nothing, if no item is left out. */
export function More({ amount }: { amount: number }): ReactNode {
  return amount > 0 && <Row title={<Muted>and {amount} more</Muted>} />;
}

export interface Column<Item> {
  title: string;
  cell(item: Item): ReactNode;
  isNumber?: boolean;
}

interface TableProps<Item> {
  label: string;
  columns: Column<Item>[];
  items: Item[];
  keyOf(item: Item): string;
  /** For rows with buttons or sentences. Figures that are compared down a column stay a table. */
  stacksOnPhone?: boolean;
}

/** Where it does not fit it scrolls sideways, unless it stacks. */
export function Table<Item>({ label, columns, items, keyOf, stacksOnPhone }: TableProps<Item>): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div className={styles.table} data-stacks={stacksOnPhone} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, isNumber }) => (
              <th key={title} data-number={isNumber}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr key={keyOf(item)}>
              {columns.map(({ title, isNumber, cell }) => (
                <td key={title} data-title={title} data-number={isNumber}>
                  {cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
