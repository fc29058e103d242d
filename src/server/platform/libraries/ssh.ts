/** Import this dynamically. The build makes it a script of its own, which only a terminal loads. */
// @ts-types="@types/ssh2"
import ssh2 from "ssh2";

export const { Client, utils } = ssh2;
export type ClientChannel = ssh2.ClientChannel;
