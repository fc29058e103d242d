/** What a feature hands to the console. */
import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import type { Client } from "../../client/client.ts";
import type { EnvoyView } from "../../contract/envoys.ts";
import type { Route } from "../../contract/route.ts";
import type { Arrival } from "../platform/http/handler.ts";
import type { Settings } from "../platform/settings/schema.ts";
import type { Form } from "./form.ts";

export type Html = JSX.Element;
export type Tone = "good" | "warn" | "bad" | "info" | "idle";

/** One request for a page. */
export interface Visit extends Arrival {
  url: URL;
  /** A `:name` in the page's path. */
  param(name: string): string;
  /** A value in the query, trimmed. An empty one counts as not given. */
  query(name: string): string | undefined;
  /** The server's routes, called as the visitor. A page has no other way to the fleet. */
  api: Client;
  /** What the features add of one kind, less what the visitor may not see. */
  parts<Kind extends keyof Parts>(kind: Kind): Parts[Kind];
  grafana: Settings["grafana"];
}

export interface Link {
  label: string;
  href: string;
  current?: boolean;
}

/** What a page shows. The shell draws it. */
export interface View {
  title: string;
  /** The pages above this one. */
  crumbs?: Link[];
  /** Beside the title. */
  badge?: Child;
  /** Under the title. */
  about?: Child;
  actions?: Child;
  tabs?: Link[];
  body: Child;
  /** Keeps the page current, by looking for a change at most this often. */
  liveMs?: number;
  /** Without the navigation, as for signing in. */
  bare?: boolean;
  /** Lets its script draw images from `data:` addresses, as a remote desktop does. */
  drawsImages?: boolean;
  status?: number;
}

/** Shown only to those who may call the route that it `needs`, on a server that has that route. */
interface Guarded {
  needs: Route;
}

export interface NavEntry {
  group: "fleet" | "change" | "assurance" | "admin" | "help";
  order: number;
  label(): string;
  /** SVG. */
  icon: string;
}

export interface Page extends Guarded {
  /** With `:name` for each parameter. */
  path: string;
  nav?: NavEntry;
  show(visit: Visit): View | Response | Promise<View | Response>;
}

export type Outcome =
  /** Done: go to a page, by default the same one, and say so there. */
  | { go?: string; notice?: string }
  /** Something to show once, such as a new token or a preview. */
  | { title: string; show: Child }
  /** The form needs its hidden field of this name. */
  | { ask: string };

/** What a form posts to. A `MusterError` that it throws appears in the form. */
export interface Action extends Guarded {
  path: string;
  act(visit: Visit, form: Form): Outcome | Promise<Outcome>;
}

/** A part of a host's page. */
export interface HostPanel extends Guarded {
  order: number;
  show(visit: Visit, envoy: EnvoyView): Child | Promise<Child>;
}

/** A line on the overview. */
export interface Item {
  tone: Tone;
  title: string;
  detail?: string;
  href: string;
}

interface Source<T> extends Guarded {
  list(visit: Visit): Promise<T[]>;
}

/** What features add to each other's pages. */
export interface Parts {
  /** Cards on a host's summary. */
  hostCards: HostPanel[];
  /** A `still` tab has no live updates, as for one that asks the envoy. */
  hostTabs: (HostPanel & { slug: string; label(): string; still?: boolean })[];
  /** Buttons at the top of a host's page. */
  hostActions: HostPanel[];
  /** What needs an operator. */
  attention: Source<Item>[];
  /** What has changed lately. */
  activity: Source<Item & { at: string; icon: string }>[];
}

export interface Pages extends Partial<Parts> {
  pages?: Page[];
  actions?: Action[];
  /** By the English text. */
  german: Record<string, string>;
  styles?: string;
  /** For the browser. It runs in a block of its own. */
  script?: string;
}
