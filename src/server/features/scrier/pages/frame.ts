/** What the pages of remote access share. */
import type { RemoteSession } from "../../../../contract/scrier.ts";
import { type Link, t, type View } from "../../../console/mod.ts";

export function framed(current: string): Pick<View, "title" | "tabs"> {
  const tabs: Link[] = [
    { label: t("Your sessions"), href: "/scrier" },
    { label: t("Recordings"), href: "/scrier/recordings" },
    { label: t("OS users"), href: "/scrier/users" },
  ];
  return {
    title: t("Remote access"),
    tabs: tabs.map((tab) => ({ ...tab, current: tab.href === current })),
  };
}

/** `ann@web-1` */
export function destination({ os_user, hostname }: RemoteSession): string {
  return os_user ? `${os_user}@${hostname}` : hostname;
}

/** `SSH 22` */
export function service({ protocol, port }: RemoteSession): string {
  return `${protocol.toUpperCase()} ${port}`;
}
