// The words of mail, and what the relay shows of it.

import { z } from "zod";
import { attachmentView } from "./artifacts.ts";
import { name, oneOf, timestamp } from "./fields.ts";

export { generalChannel, mailPreface, personName, relayName } from "./mail-names.ts";

/** An attached agent that has sent no heartbeat for this long is offline. */
export const presenceMs = 60_000;
export const heartbeatMs = 25_000;
/** A stream that stands for heartbeats while it is open. The relay writes to it every `heartbeatMs`. */
export const presencePath = "/api/agents/me/presence";
/** The longest that a tool waits, kept under the point at which Codex hands a call back to its model. */
export const toolWaitMs = 25_000;

export const mailMode = oneOf(["wait", "steer"]);
export type MailMode = z.infer<typeof mailMode>;

export const messageId = z.string().regex(/^msg-\d{1,15}$/, "This is not a message id.");

export const channelName = z.preprocess(
  (value) => (typeof value === "string" ? value.replace(/^#/, "") : value),
  name.toLowerCase(),
) as z.ZodType<string, string>;

export const deliveryState = z.enum(["queued", "presented", "acknowledged", "dead"]);
export type DeliveryState = z.infer<typeof deliveryState>;

export const deliveryView = z.object({
  to: z.string(),
  state: deliveryState,
  note: z.string().optional().describe("Why it may be slow to arrive, or why it never will."),
  live: z.boolean().optional().describe("For a connector: whether it holds its event stream open."),
});
export type DeliveryView = z.infer<typeof deliveryView>;

export const messageView = z.object({
  id: z.string(),
  from: z.string(),
  to: z.string().describe("A name, names joined by commas, a #channel, or * for a broadcast."),
  body: z.string(),
  attachments: z.array(attachmentView).optional(),
  at: timestamp,
  thread: z.string().optional().describe("The id of the message that began its thread."),
  reactions: z.record(z.string(), z.array(z.string())).optional().describe("Who gave each."),
});
export type MessageView = z.infer<typeof messageView>;

export const channelView = z.object({
  name: z.string(),
  topic: z.string(),
  archived: z.boolean(),
  members: z.array(z.string()),
});
export type ChannelView = z.infer<typeof channelView>;
