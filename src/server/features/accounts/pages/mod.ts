import type { Pages } from "../../../console/mod.ts";
import { accountActions, accountPage } from "./account.tsx";
import styles from "./accounts.css" with { type: "text" };
import german from "./de.json" with { type: "json" };
import { oidcPages, type OidcSignIn } from "./oidc.ts";
import { signInActions, type SignInDeps, signInPages } from "./sign_in.tsx";
import { tokenActions, tokensPage } from "./tokens.tsx";
import { totpActions } from "./totp.tsx";
import { userActions } from "./user_actions.ts";
import { userPage } from "./user.tsx";
import { usersPage } from "./users.tsx";

interface Deps extends SignInDeps {
  oidc: OidcSignIn | undefined;
  /** The start of the command that signs the CLI in to this server. */
  loginCommand: string;
}

export function accountsPages(deps: Deps): Pages {
  return {
    pages: [
      ...signInPages(deps),
      ...deps.oidc ? oidcPages(deps.oidc) : [],
      accountPage,
      tokensPage(deps.loginCommand),
      usersPage(deps.method),
      userPage,
    ],
    actions: [...signInActions, ...accountActions, ...totpActions, ...tokenActions, ...userActions],
    german,
    styles,
  };
}
