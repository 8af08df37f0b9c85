// What Muster does alike wherever it is the client of an MCP server.

import {
  type CallToolResult,
  type Client,
  isJSONRPCRequest,
  ProtocolErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { EnvHttpProxyAgent, fetch } from "undici";
import { explain, MusterError } from "../../protocol/errors.ts";
import type { ToolContent } from "../../protocol/tool-calls.ts";

interface ServersOutput {
  text: string;
  images: Extract<ToolContent, { type: "image" }>[];
  failed: boolean;
}

type InSession = <Result>(call: (client: Client) => Promise<Result>) => Promise<Result>;

const brokenOff = {
  code: ProtocolErrorCode.InternalError,
  message: "The MCP server closed the connection before it answered. The call may have had part of its effect.",
};

/** The SDK's own leaves a request waiting when its stream ends with no answer. A second answer is passed over. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (options?.onRequestStreamEnd || !isJSONRPCRequest(message)) return super.send(message, options);

    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error: brokenOff });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

export function httpTransport({ url, headers }: { url: string; headers: Record<string, string> }): Transport {
  const address = new URL(url);
  // Each call has its own deadline.
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });

  function request(target: string, options: object): Promise<unknown> {
    return fetch(target, { ...options, dispatcher }).catch((error) => {
      // The network's errors all say "fetch failed". The rest of the URL may hold a key.
      throw error.cause
        ? new MusterError("unreachable", `Cannot reach ${address.host}: ${explain(error.cause)}`)
        : error;
    });
  }
  return new HttpTransport(address, { requestInit: { headers }, fetch: request as never });
}

/**
 * Opens a session, and gives the function that makes calls in it. A server at a URL answers 404 once it has forgotten a
 * session, and has then not made the call, so that is made again in a new one.
 */
export async function keepSession(open: () => Promise<Client>): Promise<InSession> {
  let client = await open();
  let renewing: Promise<Client> | undefined;

  return async (call) => {
    const used = client;
    try {
      return await call(used);
    } catch (error) {
      if (!(error instanceof SdkHttpError && error.status === 404)) throw error;
      if (client === used) {
        renewing ??= open().finally(() => {
          renewing = undefined;
        });
        client = await renewing;
      }
      return call(client);
    }
  };
}

export function outputOf({ content, structuredContent, isError = false }: CallToolResult): ServersOutput {
  const texts = content.flatMap((part) => {
    if (part.type === "image" || part.type === "audio") return [];
    return part.type === "text" ? part.text : JSON.stringify(part);
  });
  // MCP only advises a server to repeat this as text.
  if (texts.length === 0 && structuredContent !== undefined) texts.push(JSON.stringify(structuredContent));
  return { text: texts.join("\n"), images: content.filter((part) => part.type === "image"), failed: isError };
}
