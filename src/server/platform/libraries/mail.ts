/** Import this dynamically. The build makes it a script of its own, which only a sender loads. */
export { createTransport } from "nodemailer";
