import { text } from "node:stream/consumers";
import { rideOut } from "../../client/ride-out.ts";
import { MusterError } from "../../protocol/errors.ts";
import { newId } from "../../protocol/ids.ts";
import type { Context } from "../context.ts";
import { deliveryLines } from "../show-mail.ts";
import { uploadFile } from "../upload-file.ts";

const outageMs = 10_000;

async function readBody(words: string[]): Promise<string> {
  if (words.length > 0 && words.join(" ") !== "-") return words.join(" ");
  if (!process.stdin.isTTY) return text(process.stdin);
  throw new MusterError("invalid_input", "There is no message.", "Put it after the name, or pipe it in.");
}

export default async function send(
  context: Context,
  [target = "", ...words]: string[],
  flags: { steer?: boolean; attach?: string[] },
): Promise<undefined> {
  if (flags.attach && target === "*") {
    throw new MusterError("invalid_input", "A broadcast has no attachments.", "Send it to '#general'.");
  }

  const letter = { body: await readBody(words), mode: flags.steer ? "steer" : "wait" } as const;
  const address = /^msg-\d+$/.test(target) ? { replyTo: target } : { to: target };
  const options = { idempotencyKey: newId("call") };
  // Throws at once if the relay is known not to be running.
  const { client } = context;

  const attachments: string[] = [];
  for (const file of flags.attach ?? []) attachments.push(await uploadFile(context, file));

  const receipt = await rideOut(
    () =>
      target === "*"
        ? client.call("messages.broadcast", letter, options)
        : client.call("messages.send", { ...address, ...letter, attachments }, options),
    {
      onOutage(error, awayMs) {
        if (awayMs > outageMs) throw error;
      },
    },
  );
  context.out.result(receipt, () => [`Sent ${receipt.id}.`, ...deliveryLines(receipt.deliveries)]);
}
