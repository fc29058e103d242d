import type { z } from "zod/v4";
import type { Requirement } from "./permissions.ts";

/** A way in that only the route's own feature can judge, such as an enrolment token. */
export interface SpecialAccess {
  /** Names that way in, for the API reference. */
  admits: string;
  /** Lets signed-in callers in as well. */
  or?: Requirement;
}

export type Access = Requirement | "public" | SpecialAccess;

/** A body that is streamed as it is, and not JSON. */
export interface Media {
  contentType: string;
}

/** Server-sent events, each with one JSON value as its data. */
export interface Events<T = unknown> extends Media {
  event: z.ZodType<T>;
}

export function eventsOf<T>(event: z.ZodType<T>): Events<T> {
  return { contentType: "text/event-stream", event };
}

/** The one description of a route. The router, the OpenAPI document and the client follow it. */
export interface Route {
  method: "GET" | "POST" | "PUT" | "DELETE";
  /** With `{name}` for each parameter. */
  path: string;
  summary: string;
  access: Access;
  query?: z.ZodObject;
  body?: z.ZodType;
  upload?: Media;
  /** The most bytes of `body` or `upload`. Default 1 MiB. */
  bodyLimit?: number;
  response: z.ZodType | Media;
  /** Another response, for a request whose `Accept` names its type. */
  ifAccepted?: Media;
  /** Default 200. */
  status?: 200 | 201;
}

/** Declares a route, keeping its exact types for the handler and the client. */
export function route<const R extends Route>(description: R): R {
  return description;
}

export function isMedia(response: Route["response"]): response is Media {
  return "contentType" in response;
}

export function isEvents(response: Route["response"]): response is Events {
  return "event" in response;
}

/** The names in a path's braces. */
export function parameterNames(path: string): string[] {
  return [...path.matchAll(/\{(\w+)\}/g)].map((match) => match[1]!);
}

/** `fleet.read`, or `admin or first user`. */
export function describeAccess(access: Access): string {
  if (typeof access === "string") return access;
  return access.or ? `${access.or} or ${access.admits}` : access.admits;
}

type NamesIn<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | NamesIn<Rest>
  : never;

export type ParamsOf<R extends Route> = Record<NamesIn<R["path"]>, string>;
export type QueryOf<R extends Route> = R["query"] extends z.ZodType ? z.output<R["query"]>
  : unknown;
export type BodyOf<R extends Route> = R["body"] extends z.ZodType ? z.output<R["body"]> : unknown;
export type ResponseOf<R extends Route> = R["response"] extends z.ZodType ? z.output<R["response"]>
  : R["response"] extends Events<infer T> ? AsyncIterable<T>
  : Response;
