import { Hono } from "hono";
import { MusterError, STATUS } from "../../../lib/errors.ts";
import type { Log } from "../../../lib/log.ts";
import { clip } from "../../../lib/text.ts";
import type { Metrics } from "../metrics.ts";
import { admit, arrive, type Authenticate } from "./access.ts";
import { withCookies } from "./cookies.ts";
import { refuseCrossSite } from "./cross_site.ts";
import type { Handler } from "./handler.ts";
import { API_HEADERS } from "./headers.ts";
import { checkQuery, limitedBody, readBody } from "./input.ts";

/** Answers a request that came from the address `source`. */
export type Router = (request: Request, source: string) => Response | Promise<Response>;

/** Answers a request that no route does, or gives nothing to leave it a 404. */
export type Fallback = (
  request: Request,
  source: string,
) => Response | Promise<Response> | undefined;

interface Deps {
  authenticate: Authenticate;
  otherwise: Fallback;
  metrics: Metrics;
  log: Log;
}

/** Mounts handlers. Access, validation and the shape of errors are settled here for all. */
export function createRouter(
  handlers: readonly Handler[],
  { authenticate, otherwise, metrics, log }: Deps,
): Router {
  const noteDuration = metrics.durations(
    "svc_http_request_duration_seconds",
    "How long a route takes to begin its answer",
    "route",
  );
  const app = new Hono<{ Bindings: { source: string } }>({ strict: false });
  // `/risk/history` must be tried before `/risk/{id}`, whichever was declared first.
  const parameters = ({ route }: Handler): number => route.path.split("{").length;
  for (const handler of handlers.toSorted((a, b) => parameters(a) - parameters(b))) {
    const { route } = handler;
    app.on(route.method, route.path.replace(/\{(\w+)\}/g, ":$1"), async ({ req, env }) => {
      const [request, started] = [req.raw, performance.now()];
      using _timing = {
        [Symbol.dispose]: () =>
          noteDuration(performance.now() - started, `${route.method} ${route.path}`),
      };
      refuseCrossSite(request);
      const arrival = admit(handler, arrive(request, env.source), authenticate);
      const answer = await handler.respond({
        ...arrival,
        params: req.param(),
        query: checkQuery(route, new URL(request.url).searchParams),
        body: await readBody(route, request),
        upload: limitedBody(route, request),
      });
      if (answer instanceof Response) return answer;
      const status = route.status ?? 200;
      return withCookies(Response.json(answer, { status, headers: API_HEADERS }), arrival);
    });
  }

  app.notFound(({ req, env }) =>
    otherwise(req.raw, env.source) ?? errorResponse(
      new MusterError("notFound", `there is no route ${req.method} ${clip(req.path, 200)}`),
    )
  );
  app.onError((error, { req }) => {
    if (error instanceof MusterError) return errorResponse(error);
    log.error("a request failed", { method: req.method, path: req.path, error: error.stack });
    return errorResponse(new MusterError("internal", "the server failed; its log has the cause"));
  });
  return (request, source) => app.fetch(request, { source });
}

function errorResponse({ status, message, hint, fields }: MusterError): Response {
  const challenge = status === STATUS.unauthenticated && { "www-authenticate": "Bearer" };
  const wait = fields.retry_after !== undefined && { "retry-after": String(fields.retry_after) };
  return Response.json({ message, hint, ...fields }, {
    status,
    headers: { ...API_HEADERS, ...challenge, ...wait },
  });
}
