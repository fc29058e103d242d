import { api } from "../../../contract/api.ts";
import { MusterError } from "../../../lib/errors.ts";
import { handle, type Handler } from "../../platform/http/handler.ts";
import type { CredentialDeps } from "./deps.ts";
import * as factor from "./second_factor.ts";
import { ownPasswordUser, requireUser } from "./user_store.ts";

export const WRONG_CODE = "the code is wrong, or was already used";
export const CODE_HINT = "Wait for the next one, and check the clock of the device that shows it.";

/** `issuer` names this server in an authenticator app. */
export function totpRoutes({ db, throttle, clock }: CredentialDeps, issuer: string): Handler[] {
  const wrongCode = (): MusterError => new MusterError("invalid", WRONG_CODE, { hint: CODE_HINT });
  const alreadyOn = (): MusterError =>
    new MusterError("conflict", "TOTP is already on", { hint: "Turn it off to set it up anew." });

  return [
    handle(api.setUpTotp, ({ caller }) =>
      db.write((tx) => {
        const { id, username, totp_enabled } = ownPasswordUser(tx, caller);
        if (totp_enabled) throw alreadyOn();
        return { url: factor.proposeSecret(tx, id, { issuer, label: username }) };
      })),

    handle(api.confirmTotp, ({ body: { code }, caller }) =>
      db.write((tx) => {
        const { id, username, totp_enabled } = ownPasswordUser(tx, caller);
        if (totp_enabled) throw alreadyOn();
        if (!factor.hasSecret(tx, id)) throw new MusterError("invalid", "set TOTP up first");
        const pardon = throttle.code(id);
        if (!factor.spendTotp(tx, id, { code, now: clock() })) throw wrongCode();
        pardon();
        tx.audit(caller, "user.totp_enable", username);
        return { enabled: true as const, recovery_codes: factor.enableTotp(tx, id) };
      })),

    handle(api.disableTotp, ({ body: { code }, caller }) =>
      db.write((tx) => {
        const { id, username, totp_enabled } = ownPasswordUser(tx, caller);
        if (!totp_enabled) throw new MusterError("invalid", "TOTP is not on");
        const pardon = throttle.code(id);
        if (!factor.spendCode(tx, id, { code, now: clock() })) throw wrongCode();
        pardon();
        factor.removeTotp(tx, id);
        tx.audit(caller, "user.totp_disable", username);
        return { disabled: true as const };
      })),

    handle(api.resetTotp, ({ params, caller }) =>
      db.write((tx) => {
        const { id, username, totp_enabled } = requireUser(tx, params.id);
        if (!totp_enabled) throw new MusterError("conflict", `${username} does not use TOTP`);
        factor.removeTotp(tx, id);
        tx.audit(caller, "user.totp_reset", username);
        return { disabled: true as const };
      })),
  ];
}
