/** A headless Chromium that reaches nothing but loopback. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** Starts the first of these programs that is on the PATH. */
export function launchBrowser(programs = ["chromium"]): Promise<Browser> {
  const folders = (Deno.env.get("PATH") ?? "").split(delimiter);
  const executablePath = programs.flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
  if (!executablePath) throw new Error("there is no chromium on PATH");
  return chromium.launch({ executablePath, args: FLAGS });
}

/** A page with cookies of its own, whose addresses start at a server's URL. */
export async function openPage(
  browser: Browser,
  baseURL: string,
  options: BrowserContextOptions = {},
): Promise<Page> {
  const context = await browser.newContext({
    baseURL,
    ignoreHTTPSErrors: true,
    viewport: { width: 1360, height: 860 },
    locale: "en-GB",
    ...options,
  });
  context.setDefaultTimeout(60_000);
  return context.newPage();
}

/** Fills in the sign-in form that the page shows, and sends it. */
export async function typeSignIn(page: Page, username: string, password: string): Promise<void> {
  await page.locator("[name=username]").fill(username);
  await page.locator("[name=password]").fill(password);
  await page.keyboard.press("Enter");
}
