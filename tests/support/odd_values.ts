/** Seeded input of the kinds that break programs. */

export const ODD_TEXTS = [
  ...["", " ", "\0", "a\0b", "\r\n", "a\r\nx-header: b", "\ud800", "\ufeffa", "💥", "\u202eabc"],
  ...[
    "%",
    "%zz",
    "%00",
    "_",
    "\\",
    "'",
    '"',
    "' OR 1=1 --",
    "<b>",
    "=1+1",
    "$(id)",
    "`",
    "*",
    "**",
  ],
  ...[
    "[",
    "(",
    "(?",
    "{",
    "{a,b}".repeat(24),
    "*a".repeat(40) + "b",
    "!",
    "&",
    ",",
    ",,",
    "a=",
    "=",
    ":",
    ".",
  ],
  ...["..", "../../escaped", "/", "/etc/passwd", "a/b", "a//b", "{{", "{{ a.b }}", "{% for %}"],
  ...[
    "__proto__",
    "constructor",
    "toString",
    "prototype",
    "null",
    "true",
    "NaN",
    "tag:",
    "secret:",
  ],
  ...["0", "-1", "1.5", "1e400", "9".repeat(30), "0s", "-1h", "99999999999d", "100%", "0%"],
  ...[
    "0000-00-00T00:00:00Z",
    "2026-02-30T25:00:00Z",
    "9999-12-31T23:59:59Z",
    "0001-01-01T00:00:00Z",
  ],
  ...["https://", "https://127.0.0.1:1", "127.0.0.1:99999", "f".repeat(64), "x".repeat(300)],
  ...["x".repeat(20_000), "(".repeat(5000), "a.".repeat(5000), "é".repeat(200)],
];
export const ODD_NUMBERS = [0, -1, 1.5, 2 ** 31, 2 ** 32, 2 ** 53 - 1, 2 ** 63, -1e300, 1e300];
const OTHERS = [null, true, [], {}, [[]], [null], { a: {} }, JSON.parse('{"__proto__":{"a":1}}')];

export class Dice {
  constructor(seed) {
    this.state = seed;
  }

  /** From 0 up to `bound`, without it. */
  below(bound) {
    this.state = Math.imul(this.state, 1664525) + 1013904223 >>> 0;
    return Math.floor(this.state / 2 ** 32 * bound);
  }

  chance(share) {
    return this.below(1000) < share * 1000;
  }

  pick(list) {
    return list[this.below(list.length)];
  }

  /** Anything that JSON can hold. */
  oddValue() {
    return this.pick(this.pick([ODD_TEXTS, ODD_TEXTS, ODD_NUMBERS, OTHERS]));
  }

  /** The value with one of its parts replaced by something odd, mostly of the same type. */
  spoil(value) {
    const keys = value && typeof value === "object" ? Object.keys(value) : [];
    if (keys.length === 0 || this.chance(0.05)) {
      const alike = { string: ODD_TEXTS, number: ODD_NUMBERS }[typeof value];
      return alike && this.chance(0.8) ? this.pick(alike) : this.oddValue();
    }
    const [key, copy] = [this.pick(keys), Array.isArray(value) ? [...value] : { ...value }];
    copy[key] = this.spoil(value[key]);
    return copy;
  }

  /** The text with a piece cut out, repeated, or replaced by something odd. */
  mangle(text) {
    const at = this.below(text.length + 1);
    const cut = text.slice(at, at + this.below(8));
    const piece = this.pick([() => "", () => cut.repeat(500), () => this.pick(ODD_TEXTS)])();
    return text.slice(0, at) + piece + text.slice(at + cut.length);
  }
}
