/** For browsers, through `browserLibrary`. The server never imports it. */
export { default as RFB } from "@novnc/novnc";
