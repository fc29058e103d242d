import { Counter, Gauge, Histogram, Registry } from "prom-client";

/** From a tenth of a millisecond, which is about one check-in, to ten seconds. */
const SECONDS = [0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10];

/** What `/metrics` shows. Each feature adds its own. */
export class Metrics {
  readonly #registry = new Registry();

  /** A counter with one label. Every value shows from the start, so that a first rise is seen. */
  counter<const Value extends string>(
    name: string,
    help: string,
    { label, values }: { label: string; values: readonly Value[] },
  ): Record<Value, number> {
    const counts = Object.fromEntries(values.map((value) => [value, 0])) as Record<Value, number>;
    this.total(name, help, { label, read: () => counts });
    return counts;
  }

  /** A counter that is kept elsewhere, and read at each scrape. */
  total(name: string, help: string, reading: Reading): void {
    new Counter({
      ...this.#describe(name, help, reading.label),
      collect(): void {
        this.reset();
        for (const [labels, value] of samplesOf(reading)) this.inc(labels, value);
      },
    });
  }

  gauge(name: string, help: string, reading: Reading): void {
    new Gauge({
      ...this.#describe(name, help, reading.label),
      collect(): void {
        for (const [labels, value] of samplesOf(reading)) this.set(labels, value);
      },
    });
  }

  /** Gives the function that notes one duration, in milliseconds. */
  durations(name: string, help: string, label?: string): (ms: number, value?: string) => void {
    const histogram = new Histogram({ ...this.#describe(name, help, label), buckets: SECONDS });
    return (ms, value) => {
      if (label) histogram.observe({ [label]: value }, ms / 1000);
      else histogram.observe(ms / 1000);
    };
  }

  /** In Prometheus's text format. */
  page(): Promise<string> {
    return this.#registry.metrics();
  }

  #describe(
    name: string,
    help: string,
    label: string | undefined,
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name, help, labelNames: label ? [label] : [], registers: [this.#registry] };
  }
}

/** One number, or one for each value of a label. */
type Reading =
  | { label?: undefined; read(): number }
  | { label: string; read(): Readonly<Record<string, number>> };

function samplesOf(reading: Reading): [Record<string, string>, number][] {
  if (reading.label === undefined) return [[{}, reading.read()]];
  return Object.entries(reading.read()).map(([value, own]) => [{ [reading.label]: value }, own]);
}
