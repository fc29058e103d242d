import { encode } from "uqr";
import { api } from "../../../../contract/api.ts";
import type { Self } from "../../../../contract/sign_in.ts";
import {
  type Action,
  Badge,
  Card,
  Copyable,
  Dialog,
  type Html,
  Input,
  type Outcome,
  plural,
  Post,
  PostButton,
  t,
} from "../../../console/mod.ts";

export function TotpCard({ totp_enabled, recovery_codes_left }: Self): Html {
  const state = totp_enabled ? <Badge tone="good">{t("On")}</Badge> : <Badge>{t("Off")}</Badge>;
  return (
    <Card title={t("Two-factor authentication")} aside={state}>
      <p>
        {t("With it, signing in takes a code from an authenticator app as well as your password.")}
      </p>
      {totp_enabled && (
        <p class="muted">
          {plural(recovery_codes_left, [
            "{n} recovery code is left.",
            "{n} recovery codes are left.",
          ])}
        </p>
      )}
      <div class="row">
        {totp_enabled
          ? (
            <Dialog
              label={t("Turn off")}
              danger
              title={t("Turn two-factor authentication off?")}
              action="/account/totp/disable"
              submit={t("Turn off")}
            >
              <Input
                label={t("Code")}
                name="code"
                autocomplete="one-time-code"
                hint={t("From your authenticator app, or a recovery code")}
                required
              />
            </Dialog>
          )
          : <PostButton action="/account/totp/setup" label={t("Set up")} look="primary" />}
      </div>
    </Card>
  );
}

export const totpActions: Action[] = [{
  path: "/account/totp/setup",
  needs: api.setUpTotp,
  async act({ api }): Promise<Outcome> {
    const { url } = await api.setUpTotp();
    const key = new URL(url).searchParams.get("secret")!.match(/.{1,4}/g)!.join(" ");
    return {
      title: t("Set up two-factor authentication"),
      show: [
        <p>{t("Scan this with your authenticator app, or type the key into it.")}</p>,
        <QrCode text={url} />,
        <p class="totp-key">
          <code>{key}</code>
        </p>,
        <Post action="/account/totp/confirm" submit={t("Turn on")}>
          <Input
            label={t("The code that it shows")}
            name="code"
            inputmode="numeric"
            autocomplete="one-time-code"
            required
          />
        </Post>,
      ],
    };
  },
}, {
  path: "/account/totp/confirm",
  needs: api.confirmTotp,
  async act({ api }, form): Promise<Outcome> {
    const { recovery_codes } = await api.confirmTotp({ code: form.text("code") });
    return {
      title: t("Keep your recovery codes"),
      show: [
        <p>
          {t(
            "Two-factor authentication is on. If you lose the app, each of these signs you in once. They are not shown again.",
          )}
        </p>,
        <Copyable text={recovery_codes.join("\n")} />,
      ],
    };
  },
}, {
  path: "/account/totp/disable",
  needs: api.disableTotp,
  async act({ api }, form): Promise<Outcome> {
    await api.disableTotp({ code: form.text("code") });
    return { notice: t("Two-factor authentication is off.") };
  },
}];

/** Black on white in either theme, since some scanners read nothing else. */
function QrCode({ text }: { text: string }): Html {
  const { data, size } = encode(text, { ecc: "M", border: 4 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => dark ? `M${x} ${y}h1v1h-1z` : ""));
  return (
    <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={t("QR code")}>
      <path d={squares.join("")} />
    </svg>
  );
}
