import type { Child } from "hono/jsx";
import alert from "lucide-static/icons/triangle-alert.svg" with { type: "text" };
import lock from "lucide-static/icons/lock.svg" with { type: "text" };
import notFound from "lucide-static/icons/search-x.svg" with { type: "text" };
import { MusterError, STATUS } from "../../lib/errors.ts";
import { Banner, Card, Empty } from "./components/layout.tsx";
import type { View, Visit } from "./page.ts";
import { sentence, t } from "./words.ts";

export function errorText({ message, hint }: MusterError): string {
  return hint ? `${sentence(message)} ${hint}` : sentence(message);
}

/** What stands in a page's place when it cannot be shown. */
export function errorView({ caller }: Visit, error: MusterError): View {
  const kinds: Record<number, [title: string, icon: string]> = {
    [STATUS.invalid]: [t("That cannot be done"), alert],
    [STATUS.unauthenticated]: [t("Not signed in"), lock],
    [STATUS.forbidden]: [t("Not allowed"), lock],
    [STATUS.notFound]: [t("Not found"), notFound],
  };
  const [title, icon] = kinds[error.status] ?? [t("Something went wrong"), alert];
  const empty = (
    <Empty icon={icon} title={sentence(error.message)} text={error.hint}>
      <a class="button" href="/">{caller.role ? t("Go to the overview") : t("Sign in")}</a>
    </Empty>
  );
  const bare = !caller.role;
  return { title, status: error.status, bare, body: bare ? empty : <Card>{empty}</Card> };
}

/** Draws a part of a page. A refusal takes the place of that part alone, so the rest stays usable. */
export async function attempt(draw: () => Child | Promise<Child>): Promise<Child> {
  try {
    return await draw();
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    return <Banner tone="bad">{errorText(error)}</Banner>;
  }
}
