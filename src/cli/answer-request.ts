import type { Decision } from "../protocol/operations/requests.ts";
import type { CliCommand } from "./context.ts";
import { plain } from "./output.ts";

/** `approve` and `deny` differ only in the decision. */
export function answerWith(decision: Decision): CliCommand<{ always?: boolean }> {
  return async ({ client, out }, [requestId = "", message], { always }) => {
    const request = await client.call("requests.answer", { requestId, decision, message, always });
    const standing = always ? " for always. `muster rules` lists such answers" : "";
    out.result(request, () => [plain(request.title), `${requestId} is ${decision}${standing}.`]);
    return 0;
  };
}
