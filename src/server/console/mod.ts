/** What features build their pages from. */
export type { Child } from "hono/jsx";
export * from "./components/code.tsx";
export * from "./components/forms.tsx";
export * from "./components/layout.tsx";
export * from "./components/marks.tsx";
export * from "./components/params.tsx";
export * from "./components/progress.tsx";
export * from "./components/table.tsx";
export * from "./components/trend.tsx";
export { attempt } from "./error_view.tsx";
export type { Form } from "./form.ts";
export * from "./images.ts";
export * from "./links.ts";
export type * from "./page.ts";
export { may, scope } from "./scope.ts";
export * from "./words.ts";
export * from "./components/target_help.tsx";
