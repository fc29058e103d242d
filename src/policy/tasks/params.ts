import { MusterError } from "../../lib/errors.ts";
import { flag } from "../../lib/scalars.ts";
import { didYouMean } from "../../lib/suggest.ts";
import { clip } from "../../lib/text.ts";
import { isMarked, MARK, spelled, type Value, type ValueMap } from "../../lib/values.ts";

/** A task or a workflow. A parameter with no default, which is `null` here, must be given. */
interface Parameterised {
  name: string;
  params: ValueMap;
}

/** A definition's parameters with `given` laid over them. Throws a 400 that names one at fault. */
export function withParams({ name, params }: Parameterised, given: ValueMap = {}): ValueMap {
  const fault = paramsFault({ name, params }, Object.keys(given));
  if (fault) throw new MusterError("invalid", fault);
  const own = Object.entries(given).map(([key, value]) => [key, typed(key, value, params[key]!)]);
  return { ...params, ...Object.fromEntries(own) };
}

/** What is wrong with giving a definition just these parameters, if anything. */
export function paramsFault({ name, params }: Parameterised, given: string[]): string | undefined {
  const known = Object.keys(params);
  const unknown = given.find((key) => !known.includes(key));
  if (unknown !== undefined) {
    const key = clip(unknown, 100);
    return `"params.${key}" is not a parameter of ${name}${didYouMean(key, known)}`;
  }
  const missing = known.find((key) => params[key] === null && !given.includes(key));
  return missing && `"params.${missing}" is required by ${name}`;
}

/** A command line gives only text, and the text `false` would count as true in an `if`. */
function typed(key: string, value: Value, usual: Value): Value {
  if ([value].flat().some((item) => typeof item === "string" && item.includes("\0"))) {
    throw new MusterError("invalid", `"params.${key}" must not contain a NUL character`);
  }
  if (typeof value !== "string") return value;
  const kind = typeof (isMarked(usual) && usual[MARK] === "spelled" ? usual.value : usual);
  if (kind === "number" && /^-?\d{1,15}(\.\d+)?$/.test(value)) return spelled(value, Number(value));
  const truth = kind === "boolean" ? flag.safeParse(value).data : undefined;
  return truth === undefined ? value : spelled(value, truth);
}
