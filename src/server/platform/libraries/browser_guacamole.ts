/** For browsers, through `browserLibrary`. The server never imports it. */
export { default as Guacamole } from "guacamole-common-js";
