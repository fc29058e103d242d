import AXE from "axe-core/axe.min.js" with { type: "text" };
import { launchBrowser, openPage } from "../../scripts/fleet/browser.ts";
import { assert } from "./mod.ts";

export { typeSignIn } from "../../scripts/fleet/browser.ts";

/** A Chromium in which every error on a page's console is collected. */
export async function browse(url) {
  // The first is the same engine without the browser around it, and takes less CPU.
  const browser = await launchBrowser(["chromium-headless-shell", "chromium"]);
  const errors = [];
  return {
    errors,
    async open(options) {
      // With no GPU, a pulsing mark takes much of a core.
      const page = await openPage(browser, url, { reducedMotion: "reduce", ...options });
      page.on(
        "console",
        (line) => line.type() === "error" && errors.push(`${page.url()}: ${line.text()}`),
      );
      page.on("pageerror", (error) => errors.push(`${page.url()}: ${error.message}`));
      return page;
    },
    [Symbol.asyncDispose]: () => browser.close(),
  };
}

export function press(scope, name) {
  return scope.getByRole("button", { name, exact: true }).click();
}

export function follow(scope, name) {
  return scope.getByRole("link", { name, exact: true }).first().click();
}

export function sees(scope, text) {
  return scope.getByText(text).filter({ visible: true }).first().waitFor();
}

/** Asserts that axe finds nothing serious on the page as it stands. */
export async function accessible(page) {
  if (!await page.evaluate(() => "axe" in globalThis)) {
    await page.evaluate(AXE);
    // For this tab's later pages, so that it is sent only once.
    await page.addInitScript(AXE);
  }
  const { violations } = await page.evaluate(() => {
    // A rule's impact is fixed, so those of lesser impact need not run.
    const lesser = axe._audit.rules.filter(({ impact }) => ["minor", "moderate"].includes(impact));
    const rules = Object.fromEntries(lesser.map(({ id }) => [id, { enabled: false }]));
    return axe.run({ rules, preload: false, resultTypes: ["violations"] })
      .then(({ violations }) => ({ violations }));
  });
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes: [first] }) => `${id}: ${first.html.slice(0, 200)} ${first.failureSummary}`);
  assert.deepEqual(serious, [], page.url());
}
