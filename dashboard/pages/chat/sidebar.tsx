import { Link, useNavigate } from "@tanstack/react-router";
import { AtSign, Hash, Megaphone, Plus, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ChannelView } from "../../../src/protocol/mail.ts";
import { isOpenChat } from "../../../src/protocol/mail-names.ts";
import type { ChatView } from "../../../src/protocol/operations/chats.ts";
import { caller } from "../../data/session.ts";
import { links, useSearchValue } from "../../links.ts";
import { Button } from "../../ui/button.tsx";
import { Input } from "../../ui/field.tsx";
import { Badge } from "../../ui/status.tsx";
import styles from "./chat.module.css";
import { NewChannel, NewMessage } from "./dialogs.tsx";
import { isBetweenAgents, titleOf } from "./names.ts";

interface SidebarProps {
  open: string;
  channels: ChannelView[];
  chats: ChatView[];
}

export function ChatIcon({ chat }: { chat: string }): ReactNode {
  if (chat === "*") return <Megaphone />;
  if (chat.startsWith("#")) return <Hash />;
  return chat.includes(",") ? <Users /> : <AtSign />;
}

export function UnreadCount({ chat, unread, mentions }: ChatView): ReactNode {
  if (unread === 0) return null;

  const isMentioned = mentions > 0 && isOpenChat(chat);
  return (
    <Badge tone={isMentioned ? "warning" : "accent"}>
      {isMentioned && <AtSign role="img" aria-label="Mentions you," />}
      {unread}
      <span className={styles.unseen}> unread</span>
    </Badge>
  );
}

export function Sidebar({ open, channels, chats }: SidebarProps): ReactNode {
  const navigate = useNavigate();
  const query = useSearchValue("query");
  const [dialog, setDialog] = useState<"channel" | "message">();
  const byName = new Map(chats.map((each) => [each.chat, each]));
  const direct = [...new Set([...byName.keys(), open])].filter((chat) => chat && !isOpenChat(chat));
  const named = (isArchived: boolean): string[] =>
    channels.filter(({ archived }) => archived === isArchived).map(({ name }) => name);

  const rows = (names: string[]): ReactNode =>
    names.map((chat) => {
      const view = byName.get(chat);
      return (
        <Link key={chat} {...links.conversation(chat)} data-open={chat === open} data-unread={Boolean(view?.unread)}>
          <ChatIcon chat={chat} />
          <span className={styles.name}>{titleOf(chat).replace(/^#/, "")}</span>
          {view && <UnreadCount {...view} />}
        </Link>
      );
    });

  const folded = (title: string, names: string[]): ReactNode =>
    names.length > 0 && (
      <details open={names.includes(open) || undefined}>
        <summary>
          {title} · {names.length}
        </summary>
        {rows(names)}
      </details>
    );

  return (
    <nav className={styles.sidebar} aria-label="Chats">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const words = String(new FormData(event.currentTarget).get("query")).trim();
          void navigate({ ...links.chat(), search: words ? { query: words } : {} });
        }}
      >
        <Input
          key={query}
          type="search"
          name="query"
          aria-label="Search messages"
          placeholder="Search messages"
          defaultValue={query}
        />
      </form>
      <header>
        <h2>Channels</h2>
        {caller.canWrite && (
          <Button kind="quiet" icon={Plus} aria-label="New channel" onClick={() => setDialog("channel")} />
        )}
      </header>
      {rows([...named(false), ...(byName.has("*") ? ["*"] : [])])}
      {caller.canWrite && (
        <header>
          <h2>Direct messages</h2>
          <Button kind="quiet" icon={Plus} aria-label="New message" onClick={() => setDialog("message")} />
        </header>
      )}
      {rows(direct.filter((chat) => !isBetweenAgents(chat)))}
      {folded("Between agents", direct.filter(isBetweenAgents))}
      {folded("Archived", named(true))}
      {dialog === "channel" && <NewChannel onClose={() => setDialog(undefined)} />}
      {dialog === "message" && <NewMessage onClose={() => setDialog(undefined)} />}
    </nav>
  );
}
