import { parse, serialize } from "hono/utils/cookie";
import type { Arrival } from "./handler.ts";

export function readCookie(request: Request, name: string): string | undefined {
  return parse(request.headers.get("cookie") ?? "", name)[name] || undefined;
}

/** Without `seconds` it lasts until the browser closes; with 0 it is removed. */
export function setCookie(
  { cookies }: Pick<Arrival, "cookies">,
  name: string,
  { value, seconds }: { value: string; seconds?: number },
): void {
  // Lax, so that a shared link opens signed in.
  const rules = { path: "/", secure: true, httpOnly: true, sameSite: "Lax" } as const;
  cookies.push(serialize(name, value.toWellFormed(), { ...rules, maxAge: seconds }));
}

export function clearCookie(arrival: Pick<Arrival, "cookies">, name: string): void {
  setCookie(arrival, name, { value: "", seconds: 0 });
}

/** Adds the cookies that were set while a request was answered. */
export function withCookies(response: Response, { cookies }: Pick<Arrival, "cookies">): Response {
  for (const cookie of cookies) response.headers.append("set-cookie", cookie);
  return response;
}
