// The tools of a host: an MCP client that has no files or shell of its own. Both doors offer these. Those that act on
// the workspace itself are the runner's, so they are listed by it and passed on to it.

import { cardDataKey, cardResource, cardTool } from "./card.ts";
import type { CallProgress, MemberView } from "./operations/hosts.ts";
import type { InputOf, OperationName, OutputOf } from "./operations/index.ts";
import { listSome, paragraphs } from "./text.ts";
import { type ToolAnswer, textAnswer } from "./tool-calls.ts";
import { hostContracts, type ToolContract } from "./tool-contracts.ts";
import { type Invoke, type Tool, toolsFor } from "./tools.ts";

export interface HostTools {
  list(invoke: Invoke): Promise<Tool["listing"][]>;
  find(name: string): Tool;
  /** Of the tools that are not the runner's. */
  ownNames: string[];
}

export const hostInstructions =
  "These tools work in a git worktree of your own, on a machine that runs Muster. Call overview first. Your changes " +
  "reach the project only through land, and only if they pass its tests. guide explains the rest.";

/** With the time that opening a workspace can add, it stays under the 60 s of common clients. */
const waitMs = 35_000;
const borrowed = ["relay_inbox", "relay_send_message", "relay_artifact", "relay_shutdown_agent"];
const memberField = { type: "string", description: "If several." };

function describeMember(view: MemberView): string {
  const { member, state, repository, runner, branch, target, approvalMode, sandboxed, next } = view;
  const terms = [`repository ${repository}`, `runner ${runner}`, branch && `branch ${branch}`, `target ${target}`];
  const rights = [approvalMode, sandboxed && "sandboxed"];
  return `${member} (${[...terms, ...rights].filter(Boolean).join(", ")}): ${state}.\n${next}`;
}

/** The model gets the files' names. Their patches are for the card alone. */
function cardAnswer(work: OutputOf<"hosts.show">): ToolAnswer {
  const files = work.diff?.files.map(({ path, added, deleted }) => `${path} +${added} -${deleted}`) ?? [];
  const changes = files.length > 0 ? `Files: ${listSome(files, 30)}` : "Nothing has changed.";
  return { ...textAnswer(paragraphs(describeMember(work), changes)), _meta: { [cardDataKey]: work } };
}

function withCard(tool: Tool): Tool {
  return { ...tool, listing: { ...tool.listing, _meta: { ui: { resourceUri: cardResource.uri } } } };
}

function answerOf(progress: CallProgress): ToolAnswer {
  if (progress.is === "answered") return progress.answer;

  const { call, request } = progress;
  return textAnswer(
    paragraphs(
      request
        ? `This waits for the person: ${request.title}\nThey answer in the dashboard, or with \`muster approve ${request.id}\`.`
        : "This is still running.",
      `Do not make the call again. wait(call: "${call}") gives its result.`,
    ),
  );
}

export function hostTools(place: string | undefined): HostTools {
  function ofOperation<Name extends OperationName & `hosts.${string}`>(
    name: string,
    operation: Name,
    word: (output: OutputOf<Name>) => ToolAnswer,
  ): Tool {
    const contract = hostContracts.find((each) => each.operation === operation) as ToolContract;
    const { summary, method } = contract;
    const { place: takesPlace, waitMs: takesWait, ...properties } = contract.inputSchema.properties ?? {};
    const own = { ...(takesPlace && { place }), ...(takesWait && { waitMs }) };
    const inputSchema = { ...contract.inputSchema, properties };

    return {
      listing: { name, description: summary, inputSchema, annotations: { readOnlyHint: method === "GET" } },
      givesAnswer: true,
      run: async (args, invoke) => word(await invoke(operation, { ...args, ...own } as InputOf<Name>)),
    };
  }

  function ofRunner(tool: string): Tool {
    return {
      listing: { name: tool, description: "", inputSchema: { type: "object" } },
      givesAnswer: true,
      async run({ member, ...input }, invoke) {
        const call = { member: member as string | undefined, place, tool, input, waitMs };
        let progress = await invoke("hosts.call", call);
        if (progress.is === "unopened") {
          await invoke("hosts.open", { place });
          progress = await invoke("hosts.call", call);
        }
        return progress.is === "unopened"
          ? textAnswer("The workspace was closed meanwhile.", true)
          : answerOf(progress);
      },
    };
  }

  const own = [
    ofOperation("open", "hosts.open", (view) => textAnswer(describeMember(view), view.state === "closed")),
    ofOperation("land", "hosts.land", (view) => textAnswer(describeMember(view), /returned|closed/.test(view.state))),
    ofOperation("status", "hosts.status", ({ members }) =>
      textAnswer(paragraphs(...members.map(describeMember)) || "No workspace is open. Any tool opens one."),
    ),
    withCard(ofOperation(cardTool, "hosts.show", cardAnswer)),
    ofOperation("wait", "hosts.wait", answerOf),
    ofOperation("delegate", "hosts.delegate", ({ agent }) =>
      textAnswer(`${agent} has started. relay_inbox(wait: true) waits for its result.`),
    ),
    ofOperation("close", "hosts.close", (view) => textAnswer(describeMember(view))),
    ...toolsFor("lead").filter(({ listing }) => borrowed.includes(listing.name)),
  ];
  const findOwn = (name: string): Tool | undefined => own.find(({ listing }) => listing.name === name);

  return {
    async list(invoke) {
      const { tools } = await invoke("hosts.tools", { place });
      const listings = tools.map(({ inputSchema, ...rest }) => ({
        ...rest,
        inputSchema: { ...inputSchema, properties: { ...inputSchema.properties, member: memberField } },
      }));
      return [...listings.filter(({ name }) => !findOwn(name)), ...own.map(({ listing }) => listing)];
    },
    find: (name) => findOwn(name) ?? ofRunner(name),
    ownNames: own.map(({ listing }) => listing.name),
  };
}
