/** S3's answers and errors. */
import { MusterError } from "../../../../lib/errors.ts";

type Element = string | number | boolean | undefined | Element[] | { [name: string]: Element };

const CODES: Record<number, string> = {
  400: "InvalidRequest",
  403: "AccessDenied",
  404: "NoSuchKey",
  409: "OperationAborted",
  413: "EntityTooLarge",
  429: "SlowDown",
  503: "ServiceUnavailable",
};

/** A refusal under one of S3's own codes, by which its clients decide what to do. */
export function s3Error(status: number, code: string, message: string): MusterError {
  return new MusterError(status, message, { fields: { code } });
}

export function errorXml({ status, message, hint, fields }: MusterError): Response {
  const Code = String(fields.code ?? CODES[status] ?? "InternalError");
  return respond(
    element("Error", { Code, Message: hint ? `${message}. ${hint}` : message }),
    status,
  );
}

export function xml(root: string, content: Record<string, Element>): Response {
  return respond(element(root, content, ' xmlns="http://s3.amazonaws.com/doc/2006-03-01/"'), 200);
}

function respond(body: string, status: number): Response {
  const headers = { "content-type": "application/xml", "content-security-policy": "sandbox" };
  return new Response(`<?xml version="1.0" encoding="UTF-8"?>\n${body}`, { status, headers });
}

/** A list repeats the element. */
function element(name: string, value: Element, attributes = ""): string {
  if (value === undefined) return "";
  if (Array.isArray(value)) return value.map((item) => element(name, item)).join("");
  const inner = typeof value === "object"
    ? Object.entries(value).map(([own, item]) => element(own, item)).join("")
    : String(value).replace(/\p{Cc}/gu, "?").replace(
      /[<>&]/g,
      (sign) => `&#${sign.charCodeAt(0)};`,
    );
  return `<${name}${attributes}>${inner}</${name}>`;
}
