import { api } from "../../../../contract/api.ts";
import { SESSION_COOKIE } from "../../../../contract/sign_in.ts";
import { MusterError } from "../../../../lib/errors.ts";
import {
  type Action,
  type Html,
  Input,
  type Outcome,
  ownPath,
  type Page,
  Post,
  redirect,
  t,
  type View,
  withQuery,
} from "../../../console/mod.ts";
import { readCookie } from "../../../platform/http/cookies.ts";
import type { AuthSettings } from "../../../platform/settings/auth.ts";
import { NewPassword } from "./fields.tsx";

export interface SignInDeps {
  method: AuthSettings["method"];
  awaitsFirstAdmin(): boolean;
}

export function signInPages({ method, awaitsFirstAdmin }: SignInDeps): Page[] {
  const isFirstRun = (): boolean => method === "basic" && awaitsFirstAdmin();
  return [{
    path: "/login",
    needs: api.login,
    show({ caller, query, url, request }): View | Response {
      const next = ownPath(query("next"), url);
      if (caller.role) return redirect(next);
      if (isFirstRun()) return redirect("/setup");
      const body = method === "basic"
        ? <PasswordForm next={next} />
        : method === "oidc"
        ? (
          <a class="button primary" href={withQuery("/auth/start", { next })}>
            {t("Continue with single sign-on")}
          </a>
        )
        : (
          <p>
            {t(
              "This server leaves signing in to a reverse proxy, and none has named you. Use the proxy's address.",
            )}
          </p>
        );
      const about = readCookie(request, SESSION_COOKIE) && t("Your session has ended.");
      return { title: t("Sign in"), about, bare: true, body };
    },
  }, {
    path: "/setup",
    needs: api.login,
    show: () =>
      !isFirstRun() ? redirect("/") : {
        title: t("Welcome"),
        about: t("Create the admin account. Until you do, anyone who reaches this page can."),
        bare: true,
        body: (
          <Post action="/setup" submit={t("Create the admin")}>
            <Input
              label={t("Username")}
              name="username"
              autocomplete="username"
              required
              autofocus
            />
            <NewPassword label={t("Password")} />
          </Post>
        ),
      },
  }];
}

function PasswordForm({ next }: { next: string }): Html {
  return (
    <Post action="/login" submit={t("Sign in")} values={{ next }}>
      <Input label={t("Username")} name="username" autocomplete="username" required autofocus />
      <Input
        label={t("Password")}
        name="password"
        type="password"
        autocomplete="current-password"
        required
      />
      <div class="on-demand">
        <Input
          label={t("Code")}
          name="code"
          autocomplete="one-time-code"
          hint={t("From your authenticator app, or a recovery code")}
        />
      </div>
    </Post>
  );
}

export const signInActions: Action[] = [{
  path: "/login",
  needs: api.login,
  async act({ api, url }, form): Promise<Outcome> {
    const code = form.optional("code");
    try {
      await api.login({ username: form.text("username"), password: form.exact("password"), code });
    } catch (error) {
      if (!(error instanceof MusterError) || error.status !== 401) throw error;
      if (!error.fields.code_required) {
        throw new MusterError(401, t("The username or the password is wrong."));
      }
      if (code) throw new MusterError(401, t("The code is wrong, or was already used."));
      return { ask: "code" };
    }
    return { go: ownPath(form.optional("next"), url) };
  },
}, {
  path: "/setup",
  needs: api.login,
  async act({ api }, form): Promise<Outcome> {
    const admin = { username: form.text("username"), password: form.repeated("password") };
    await api.createUser(admin);
    await api.login(admin);
    return { go: "/enrol" };
  },
}, {
  path: "/logout",
  needs: api.logout,
  async act({ api }): Promise<Outcome> {
    await api.logout();
    return { go: "/login" };
  },
}];
