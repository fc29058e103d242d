/** How long the console's pages take to load over a large fleet: `bench console [ENVOYS]`. */
import type { Page } from "playwright-core";
import { launchBrowser, openPage, typeSignIn } from "../fleet/browser.ts";
import { makeUpFleet, PATIENT_SETTINGS } from "../fleet/made_up.ts";
import { startFleet } from "../fleet/mod.ts";
import type { Executables } from "../fleet/process.ts";
import { type Figures, spread } from "./benchmark.ts";

const ROUNDS = 11;
const LOGIN = { username: "admin", password: "only for this benchmark" };
const PAGES = {
  overview: "/",
  envoys: "/envoys",
  envoys_filtered: "/envoys?q=web&where=os.family%3Ddebian&sort=status",
  baseline_empty_page: "/tokens",
};

/** By the browser's own clock, from the start of the navigation. */
const TIMES = `new Promise((resolve) => new PerformanceObserver((paints) => {
  const painted = paints.getEntriesByName("first-contentful-paint")[0]?.startTime;
  const [own] = performance.getEntriesByType("navigation");
  if (painted) resolve({
    response: own.responseEnd - own.requestStart,
    load: Math.max(own.loadEventStart, painted),
    bytes: own.decodedBodySize,
  });
}).observe({ type: "paint", buffered: true }))`;

export async function consolePages(executables: Executables, [size]: string[]): Promise<Figures> {
  const envoys = Number(size ?? 5000);
  await using fleet = await startFleet({ executables, settings: PATIENT_SETTINGS });
  await makeUpFleet(fleet.server, envoys);
  await fleet.api.createUser(LOGIN);
  await using browser = await launchBrowser();
  const page = await openPage(browser, fleet.server.url);
  await page.goto("/login");
  await typeSignIn(page, LOGIN.username, LOGIN.password);
  await page.waitForURL("/");

  const figures: Figures = { envoys };
  for (const [name, path] of Object.entries(PAGES)) {
    const rounds: Times[] = [];
    for (let round = 0; round < ROUNDS; round++) rounds.push(await load(page, path));
    Object.assign(
      figures,
      spread(`${name}_load`, rounds.map(({ load }) => load)),
      spread(`${name}_response`, rounds.map(({ response }) => response)),
      { [`${name}_kb`]: Math.round(rounds[0]!.bytes / 1000) },
    );
  }
  return figures;
}

type Times = Record<"response" | "load" | "bytes", number>;

async function load(page: Page, path: string): Promise<Times> {
  const response = await page.goto(path);
  if (!response?.ok() || !page.url().endsWith(path)) throw new Error(`${path} did not load`);
  return page.evaluate(TIMES);
}
