/** Import this dynamically. The build makes it a script of its own, which only a report loads. */
export { PDFDocument, rgb, StandardFonts } from "@cantoo/pdf-lib";
export type { PDFFont, PDFPage, RGB } from "@cantoo/pdf-lib";
