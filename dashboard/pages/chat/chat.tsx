import { Link } from "@tanstack/react-router";
import { ChevronLeft, MessagesSquare } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import type { ChatView } from "../../../src/protocol/operations/chats.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { links, useParam, useSearchValue } from "../../links.ts";
import { List, Row } from "../../ui/list.tsx";
import { pageTitle } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Time } from "../../ui/text.tsx";
import styles from "./chat.module.css";
import { Conversation } from "./conversation.tsx";
import { changesMail, shownName, titleOf } from "./names.ts";
import { SearchResults } from "./search.tsx";
import { ChatIcon, Sidebar, UnreadCount } from "./sidebar.tsx";

const mostRecent = 40;

function Recent({ chats }: { chats: ChatView[] }): ReactNode {
  if (chats.length === 0) {
    return (
      <Empty icon={MessagesSquare} title="No messages yet">
        What agents write to you and to each other shows here. Every agent is in #general.
      </Empty>
    );
  }

  const unreadFirst = chats.toSorted((one, other) => Math.sign(other.unread) - Math.sign(one.unread));
  return (
    <List>
      {unreadFirst.slice(0, mostRecent).map((view) => (
        <Row
          key={view.chat}
          icon={<ChatIcon chat={view.chat} />}
          link={links.conversation(view.chat)}
          title={titleOf(view.chat).replace(/^#/, "")}
          about={`${shownName(view.last.from)}: ${view.last.body}`}
        >
          <UnreadCount {...view} />
          <Time at={view.last.at} />
        </Row>
      ))}
    </List>
  );
}

export default function ChatPage(): ReactNode {
  const chat = useParam("conversation").toLowerCase();
  const query = useSearchValue("query");
  const chats = useRead("chats.list", {}, { staleOn: changesMail });
  const channels =
    useRead("channels.list", { archived: true }, { staleOn: anyOf("channel.", "agent.", "team.") }).data?.channels ??
    [];
  const title = chat ? titleOf(chat) : query ? `Messages with “${query}”` : "Chat";

  useEffect(() => pageTitle.set(title), [title]);

  return (
    <div className={styles.chat} data-start={!chat && !query}>
      <Sidebar open={chat} channels={channels} chats={chats.data?.chats ?? []} />
      {chat ? (
        <Conversation key={chat} chat={chat} channel={channels.find(({ name }) => name === chat)} />
      ) : (
        <div className={styles.pane}>
          <header>
            {query && (
              <Link {...links.chat()} activeOptions={{ exact: true }} className={styles.back} aria-label="All chats">
                <ChevronLeft />
              </Link>
            )}
            <h1>{title}</h1>
          </header>
          <div className={styles.results}>
            {query ? <SearchResults query={query} /> : <Loaded query={chats}>{(data) => <Recent {...data} />}</Loaded>}
          </div>
        </div>
      )}
    </div>
  );
}
