// What surrounds every page.

import { Link, Outlet, useLocation, useNavigate } from "@tanstack/react-router";
import { ChevronsUpDown, Search, Settings2, Unplug } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { isAway } from "../data/live.ts";
import { anyOf, useRead } from "../data/queries.ts";
import { caller } from "../data/session.ts";
import { useSignal } from "../data/signal.ts";
import icon from "../icon.svg";
import { useNotifications } from "../parts/notifications.ts";
import { isStartingTask, StartTaskDialog } from "../parts/start-task.tsx";
import { Button } from "../ui/button.tsx";
import { pageTitle } from "../ui/page.tsx";
import { modifierKey, useShortcuts } from "../ui/shortcuts.ts";
import { Badge } from "../ui/status.tsx";
import { Words } from "../ui/text.tsx";
import { Toasts } from "../ui/toast.tsx";
import { LateMenu } from "./late-menu.tsx";
import { Palette } from "./palette.tsx";
import { sections } from "./sections.ts";
import { useProjects, useSettings } from "./settings.ts";
import styles from "./shell.module.css";

function Brand(): ReactNode {
  const projects = useProjects();
  const trigger = (
    <Button kind="quiet" className={styles.project}>
      <span>{caller.project}</span> <ChevronsUpDown />
    </Button>
  );

  return (
    <div className={styles.brand}>
      <img src={icon} alt="" width={22} height={22} />
      <strong>Muster</strong>
      {projects.length > 0 && <LateMenu label={`Project: ${caller.project}`} items={projects} trigger={trigger} />}
    </div>
  );
}

function AwayNotice(): ReactNode {
  return (
    <div role="status">
      {useSignal(isAway) && (
        <div className={styles.away}>
          <Unplug />
          <p>
            <strong>The relay is away.</strong>{" "}
            <Words text="This is the last it said. Reconnecting by itself; if it was stopped, run `muster up`." />
          </p>
        </div>
      )}
    </div>
  );
}

export function Shell(): ReactNode {
  const navigate = useNavigate();
  const path = useLocation({ select: ({ pathname }) => pathname });
  const main = useRef<HTMLElement>(null);
  const lastPath = useRef(path);
  const [isSearching, setSearching] = useState(false);
  const title = useSignal(pageTitle);
  const waiting = useRead("requests.list", {}, { staleOn: anyOf("request.") }).data?.requests.length;
  const unread = useRead("inbox.unread", {}, { enabled: caller.canWrite, staleOn: anyOf("message.", "delivery.") }).data
    ?.unread;

  useEffect(() => {
    document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Muster`;
  }, [title, waiting]);

  // The keyboard carries on in the new page, unless the page has kept or taken the focus.
  useEffect(() => {
    if (path !== lastPath.current && !main.current?.contains(document.activeElement)) main.current?.focus();
    lastPath.current = path;
  }, [path]);

  useNotifications();
  useShortcuts({
    "$mod+k": () => setSearching(!isSearching),
    "/": () => setSearching(true),
    "[Shift]+?": () => setSearching(true),
    n: () => isStartingTask.set(caller.canWrite),
    ...Object.fromEntries(sections.map(({ key, link }) => [`g ${key}`, () => navigate(link)])),
  });

  return (
    <div className={styles.shell}>
      <header className={styles.top}>
        <Button className={styles.skip} onClick={() => main.current?.focus()}>
          Skip to the page
        </Button>
        <Brand />
        <button type="button" className={styles.search} onClick={() => setSearching(true)}>
          <Search /> <span>Search</span> <kbd>{modifierKey} K</kbd>
        </button>
      </header>

      <nav className={styles.navigation} aria-label="Pages">
        {sections.map(({ label, link, icon: Icon }) => (
          <Link key={label} {...link} activeOptions={{ includeSearch: false }}>
            <Icon /> <span>{label}</span>
            {link.to === "/" && Boolean(waiting) && <Badge tone="warning">{waiting}</Badge>}
            {link.to === "/chat" && Boolean(unread) && <Badge tone="accent">{unread}</Badge>}
          </Link>
        ))}
      </nav>

      <footer className={styles.foot}>
        <span>
          {caller.name} · {caller.role}
        </span>
        <LateMenu label="Settings" items={useSettings()} trigger={<Button kind="quiet" icon={Settings2} />} />
      </footer>

      <div className={styles.panel}>
        <AwayNotice />
        <main ref={main} tabIndex={-1}>
          <Outlet />
        </main>
      </div>

      {isSearching && <Palette onClose={() => setSearching(false)} />}
      <StartTaskDialog />
      <Toasts />
    </div>
  );
}
