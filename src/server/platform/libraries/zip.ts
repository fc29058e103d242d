/** Import this dynamically. The build makes it a script of its own, which only a bundle loads. */
// @ts-types="@types/yazl"
export { ZipFile } from "yazl";
