import type { Child } from "hono/jsx";
import type { JSX } from "hono/jsx/jsx-runtime";
import close from "lucide-static/icons/x.svg" with { type: "text" };
import type { Html } from "../page.ts";
import { t } from "../words.ts";
import { Icon } from "./marks.tsx";

interface PostProps {
  action: string;
  /** The label of its button. */
  submit: string;
  /** In a dialog, the label of the button that closes it. */
  dismiss?: string;
  danger?: boolean;
  /** Fields that are sent unseen. */
  values?: Record<string, string | undefined>;
  /** The id of the element in which to show the outcome, in place of a dialog. */
  into?: string;
  /** Posts it as soon as the page is open. */
  atOnce?: boolean;
  children?: Child;
}

/** A form that posts to an action. A refusal appears in it, and what was typed stays. */
export function Post(
  { action, submit, dismiss, danger, values, into, atOnce, children }: PostProps,
): Html {
  return (
    <form
      class="form"
      method="post"
      action={action}
      data-into={into}
      data-at-once={atOnce ? "" : undefined}
    >
      <Hidden values={values} />
      {children}
      <p class="refusal" role="alert" hidden />
      <div class="buttons">
        <button type="button" data-closes>{dismiss ?? t("Cancel")}</button>
        <button type="submit" class={danger ? "danger" : "primary"}>{submit}</button>
      </div>
    </form>
  );
}

export function Hidden({ values = {} }: Pick<PostProps, "values">): Html {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return <>{given.map(([name, value]) => <input type="hidden" name={name} value={value} />)}</>;
}

interface ButtonProps {
  label: string;
  icon?: string;
  /** Any of `primary`, `small` and `quiet`. */
  look?: string;
}

/** A button that posts at once. */
export function PostButton(
  { action, values, label, icon, look }: ButtonProps & Pick<PostProps, "action" | "values">,
): Html {
  return (
    <form method="post" action={action}>
      <Hidden values={values} />
      <button type="submit" class={look}>{icon && <Icon svg={icon} />}{label}</button>
    </form>
  );
}

/** A button that opens a form in a dialog. */
export function Dialog(
  { label, icon, look, title, ...post }: ButtonProps & PostProps & { title: string },
): Html {
  return (
    <>
      <button type="button" class={look} data-opens aria-haspopup="dialog">
        {icon && <Icon svg={icon} />}
        {label}
      </button>
      <Modal title={title}>
        <Post {...post} />
      </Modal>
    </>
  );
}

export function Modal(
  { title, wide, children }: { title: string; wide?: boolean; children: Child },
): Html {
  return (
    <dialog class={wide ? "broad" : undefined} aria-label={title}>
      <h2>{title}</h2>
      <div class="stack">{children}</div>
      <button type="button" class="quiet close" data-closes aria-label={t("Close")}>
        <Icon svg={close} />
      </button>
    </dialog>
  );
}

interface Labelled {
  label: string;
  hint?: string;
}

export function Field({ label, hint, children }: Labelled & { children: Child }): Html {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

export function Input({ label, hint, ...input }: Labelled & JSX.IntrinsicElements["input"]): Html {
  return (
    <Field label={label} hint={hint}>
      <input autocomplete="off" autocapitalize="off" spellcheck={false} {...input} />
    </Field>
  );
}

interface SelectProps extends Labelled {
  name: string;
  value?: string;
  options: (readonly [value: string, label: string])[];
}

export function Select({ label, hint, name, value, options }: SelectProps): Html {
  return (
    <Field label={label} hint={hint}>
      <select name={name}>
        {options.map(([own, text]) => <option value={own} selected={own === value}>{text}</option>)}
      </select>
    </Field>
  );
}

export function Checkbox(
  { label, name, checked }: { label: string; name: string; checked?: boolean },
): Html {
  return (
    <label class="check">
      <input type="checkbox" name={name} value="true" checked={checked} />
      {label}
    </label>
  );
}

/** Fields that go into the page's address, so that the result can be shared. */
export function Filters({ submit, children }: { submit: string; children: Child }): Html {
  return (
    <form class="filters" method="get">
      {children}
      <button type="submit">{submit}</button>
    </form>
  );
}
