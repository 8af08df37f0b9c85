// The messages of a chat or a thread, and the composer under them. At most 100 are on the page at once.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { MessagesSquare } from "lucide-react";
import { type ReactNode, useEffect, useState, useSyncExternalStore } from "react";
import { isOpenChat, relayName } from "../../../src/protocol/mail-names.ts";
import { count } from "../../../src/protocol/text.ts";
import { call } from "../../data/api.ts";
import { anyOf, useRead } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";
import { links } from "../../links.ts";
import { CannotWrite, Composer, type Way } from "../../parts/composer.tsx";
import { Feed } from "../../ui/feed.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import styles from "./chat.module.css";
import { Message } from "./message.tsx";
import { changesMail, isBetweenAgents, othersIn, titleOf } from "./names.ts";

interface MessagesProps {
  chat: string;
  thread?: string | undefined;
  /** The message to open at. */
  linked: string | undefined;
  isArchived: boolean;
}

function onVisibility(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

function placeOf(chat: string, thread: string | undefined): string {
  return `chat ${thread ?? chat}`;
}

function whyClosed({ chat, isArchived }: MessagesProps): string | undefined {
  if (isArchived) return "This channel is archived.";
  if (!caller.canWrite) return "A viewer can only read.";
  if (isBetweenAgents(chat)) return "This is mail between agents. They are not told that you read it.";
  if (chat === relayName) return "These are Muster's own notices.";
  return chat === "*" ? "Every agent got these. To answer one, write to its sender." : undefined;
}

function Writing({ chat, thread, onSend }: { chat: string; thread: string | undefined; onSend(): void }): ReactNode {
  const isChannel = isOpenChat(chat);
  const roster = useRead("agents.list", {}, { enabled: isChannel, staleOn: anyOf("agent.") });
  const names = isChannel
    ? roster.data?.agents.filter(({ provider }) => provider !== "command").map(({ name }) => name)
    : [];
  const address = thread ? { replyTo: thread } : { to: isChannel ? chat : othersIn(chat) };
  const send: Way = {
    label: thread ? "Reply" : "Send",
    about: isChannel ? "An @name wakes that agent." : undefined,
    sending: (body, attachments) => ({ operation: "messages.send", input: { ...address, body, attachments } }),
  };

  return (
    <Composer
      place={placeOf(chat, thread)}
      label={thread ? "Reply in the thread" : `Message ${titleOf(chat)}`}
      ways={[send]}
      // The whole project can read a normal artifact.
      sensitivity={isChannel ? "normal" : "sensitive"}
      names={names}
      onSend={onSend}
    />
  );
}

/** For one chat or thread: give it a `key`. */
export function Messages(props: MessagesProps): ReactNode {
  const { chat, thread, linked } = props;
  // Without a message to stay around, it shows the latest and follows them.
  const [around, setAround] = useState(linked);
  const [firstUnread, setFirstUnread] = useState<string>();
  const isVisible = useSyncExternalStore(onVisibility, () => !document.hidden);
  const input = { chat, thread, around };
  const query = useQuery({
    queryKey: ["chats.get", input],
    queryFn: ({ signal }) => call("chats.get", input, { signal }),
    placeholderData: keepPreviousData,
    meta: { staleOn: changesMail },
  });
  const { messages = [], hasEarlier, hasLater, unreadThreads = [] } = query.data ?? {};
  const unread = messages.filter(({ isUnread }) => isUnread);
  const [oldest, newest] = [unread.at(0)?.id, unread.at(-1)?.id];
  const closed = whyClosed(props);

  useEffect(() => {
    if (linked) setAround(linked);
  }, [linked]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: one that was lost in an outage is sent after the next read
  useEffect(() => {
    if (!newest) return;
    setFirstUnread((known) => known ?? oldest);
    if (isVisible) call("chats.markRead", { chat, thread, through: newest }).catch(() => {});
  }, [chat, thread, oldest, newest, isVisible, query.dataUpdatedAt]);

  function onFollowing(isFollowing: boolean): void {
    setAround((known) => (isFollowing ? undefined : (known ?? messages.at(-1)?.id)));
  }

  const [waitingThread] = thread ? [] : unreadThreads;
  return (
    <>
      {waitingThread && (
        <Link {...links.thread(chat, waitingThread)} className={styles.banner}>
          New replies in {count(unreadThreads.length, "thread")}
        </Link>
      )}
      <Feed
        label={thread ? "Replies" : "Messages"}
        isFollowing={around === undefined}
        onFollowing={onFollowing}
        onEarlier={hasEarlier ? () => setAround(messages.at(0)?.id) : undefined}
        onLater={hasLater ? () => setAround(messages.at(-1)?.id) : undefined}
      >
        <Loaded query={query}>
          {() =>
            messages.length === 0 ? (
              <Empty icon={MessagesSquare} title="No messages yet" />
            ) : (
              messages.map((message) => (
                <Message
                  key={message.id}
                  message={message}
                  isInThread={thread !== undefined}
                  isLinked={message.id === linked}
                  isFirstUnread={message.id === firstUnread}
                  hasUnreadReplies={unreadThreads.includes(message.id)}
                />
              ))
            )
          }
        </Loaded>
      </Feed>
      {closed ? (
        <CannotWrite place={placeOf(chat, thread)}>{closed}</CannotWrite>
      ) : (
        <Writing chat={chat} thread={thread} onSend={() => setAround(undefined)} />
      )}
    </>
  );
}
