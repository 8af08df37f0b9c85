import {
  Bot,
  ChartNoAxesColumn,
  GitMerge,
  House,
  type LucideIcon,
  MessagesSquare,
  Server,
  Workflow,
} from "lucide-react";
import { type Address, links } from "../links.ts";

interface NavigationSection {
  label: string;
  link: Address;
  icon: LucideIcon;
  /** Pressed after G. */
  key: string;
}

export const sections: NavigationSection[] = [
  { label: "Home", link: links.home(), icon: House, key: "h" },
  { label: "Plans", link: links.plans(), icon: Workflow, key: "p" },
  { label: "Agents", link: links.agents(), icon: Bot, key: "a" },
  { label: "Queue", link: links.queue(), icon: GitMerge, key: "q" },
  { label: "Chat", link: links.chat(), icon: MessagesSquare, key: "c" },
  { label: "Usage", link: links.usage(), icon: ChartNoAxesColumn, key: "u" },
  { label: "Fleet", link: links.fleet(), icon: Server, key: "f" },
];
