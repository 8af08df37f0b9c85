import { isOpenChat, participantsOfChat, personName } from "../../../src/protocol/mail-names.ts";
import { anyOf } from "../../data/queries.ts";
import { caller } from "../../data/session.ts";

export const changesMail = anyOf("message.", "delivery.", "channel.");

export function isBetweenAgents(chat: string): boolean {
  return !isOpenChat(chat) && !participantsOfChat(chat).includes(personName);
}

export function othersIn(chat: string): string[] {
  return participantsOfChat(chat).filter((name) => name !== personName);
}

export function titleOf(chat: string): string {
  if (chat === "*") return "Broadcasts";
  return isOpenChat(chat) ? chat : othersIn(chat).join(", ") || "Notes to yourself";
}

export function shownName(name: string): string {
  return name === personName && caller.canWrite ? "You" : name;
}
