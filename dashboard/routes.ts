// The table of pages. Each is loaded when it is first opened.

import type { ComponentType } from "react";

export type LoadPage = () => Promise<{ default: ComponentType }>;

const plan: LoadPage = () => import("./pages/plan/plan.tsx");

export const routes: Record<string, LoadPage> = {
  "/": () => import("./pages/home/home.tsx"),
  "/requests/$requestId": () => import("./pages/request/request.tsx"),
  "/plans": () => import("./pages/plans/plans.tsx"),
  "/plans/$planId": plan,
  "/plans/$planId/tasks/$taskId": plan,
  "/queue": () => import("./pages/queue/queue.tsx"),
  "/queue/$submissionId": () => import("./pages/queue/submission.tsx"),
  "/agents": () => import("./pages/agent/roster.tsx"),
  "/agents/$name": () => import("./pages/agent/agent.tsx"),
  "/chat": () => import("./pages/chat/chat.tsx"),
  "/chat/$conversation": () => import("./pages/chat/chat.tsx"),
  "/oauth/authorize": () => import("./pages/consent/consent.tsx"),
  "/usage": () => import("./pages/usage/usage.tsx"),
  "/fleet": () => import("./pages/fleet/fleet.tsx"),
  "/fleet/$section": () => import("./pages/fleet/fleet.tsx"),
  "/fleet/teams/$team": () => import("./pages/fleet/team.tsx"),
};
