import { z } from "zod";
import { flag, name, section } from "../fields.ts";
import { channelName, channelView } from "../mail.ts";
import { type Operation, operation } from "./operation.ts";

const topic = z.string().trim().max(1000);

function onChannel<Shape extends z.ZodRawShape>(
  action: string,
  summary: string,
  shape: Shape,
): Operation<z.ZodObject<{ channel: typeof channelName } & Shape, z.core.$strict>, typeof channelView> {
  return operation({
    summary,
    method: "POST",
    path: `/api/channels/:channel/${action}`,
    scope: "mail",
    tool: `relay_channel.${action}`,
    input: section({ channel: channelName, ...shape }),
    output: channelView,
  });
}

export const channelOperations = {
  "channels.list": operation({
    summary: "List the project's channels.",
    method: "GET",
    path: "/api/channels",
    scope: "browse",
    tool: "relay_channel.list",
    input: section({ archived: flag.optional() }),
    output: z.object({ channels: z.array(channelView) }),
  }),
  "channels.create": operation({
    summary: "Create a channel, and join it.",
    method: "POST",
    path: "/api/channels",
    scope: "mail",
    tool: "relay_channel.create",
    input: section({ channel: channelName, topic: topic.optional() }),
    output: channelView,
  }),
  "channels.join": onChannel("join", "Get a channel's messages from now on.", {}),
  "channels.leave": onChannel("leave", "Stop getting a channel's messages.", {}),
  "channels.invite": onChannel("invite", "Add a participant to a channel.", { agent: name.toLowerCase() }),
  "channels.topic": onChannel("topic", "Set a channel's topic.", { topic }),
  "channels.archive": onChannel("archive", "Close a channel to new messages. Its history stays.", {}),
};
