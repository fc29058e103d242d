import assert from "node:assert/strict";
import { parseYaml } from "../../lib/yaml.ts";
import { inspectTemplate } from "./inspect.ts";
import { Renderer } from "./renderer.ts";

const vars = parseYaml(
  "vars",
  new TextEncoder().encode(`
version: 1.10
mode: 0644
debug: no
tls: On
quoted: "no"
port: 8080
versions: [1.10, 2.0]
names: { 1.10: ten, 1.1: one }
url: "http://{{ hostname }}:{{ vars.port }}"
raw: !raw "{{ hostname }}"
copy: "{{ vars.raw }}"
ping: "{{ vars.pong }}"
pong: "x{{ vars.ping }}"
unused: "{{ vars.missing }}"
`),
).value;
const renderer = new Renderer(vars, { hostname: "web-1", traits: { motd: "{{ vars.port }}" } });

Deno.test("templates render as the language says", () => {
  for (
    const [template, expected] of [
      ["{{ vars.version }} {{ vars.mode }} {{ vars.debug }} {{ vars.tls }}", "1.10 0644 no On"],
      ["{{ vars.version | append: '.1' }} {{ 'v' | append: vars.version }}", "1.10.1 v1.10"],
      [
        "{{ vars.versions | join: ',' }} {{ vars.versions | first }} {{ vars.versions | json }}",
        "1.10,2.0 1.10 [1.10,2.0]",
      ],
      ["{% for v in vars.versions %}{{ v }};{% endfor %}", "1.10;2.0;"],
      ["{{ vars.names[vars.version] }}", "ten"],
      [
        "{% if vars.debug %}A{% endif %}{% if vars.tls %}B{% endif %}{% if vars.quoted %}C{% endif %}",
        "BC",
      ],
      [
        "{% if vars.version == '1.10' and vars.version > 1 and vars.debug == false %}A{% endif %}",
        "A",
      ],
      [
        "{% if vars.nope.deep %}A{% else %}B{% endif %}{{ vars.nope | default: vars.version }}",
        "B1.10",
      ],
      ["{{ vars.debug | default: true }} {{ vars.port | plus: 1 }}", "no 8081"],
      [
        "{{ 7 | divided_by: 2 }} {{ 7 | divided_by: 2.0 }} {{ 7 | divided_by: vars.versions[1] }}",
        "3 3.5 3.5",
      ],
      ["{{ vars.url }}", "http://web-1:8080"],
      [
        "{{ vars.raw }} {{ vars.copy }} {{ traits.motd }}",
        "{{ hostname }} {{ hostname }} {{ vars.port }}",
      ],
    ]
  ) assert.equal(renderer.template(template), expected, template);
});

Deno.test("a value that is exactly one expression keeps its type", () => {
  assert.equal(renderer.value("{{ vars.port }}").value, 8080);
  assert.equal(renderer.value("{{ vars.port }}{{ vars.port }}").value, "80808080");
  assert.deepEqual(renderer.value({ list: "{{ vars.versions }}" }).value, { list: vars.versions });
});

Deno.test("a template that cannot be rendered says why", () => {
  for (
    const [template, message] of [
      ["a\n{{ vars.nope }}", /line 2: vars.nope is not defined$/],
      ["{{ vars.ping }}", /vars.ping → vars.pong → vars.ping/],
      ["{{ vars.versions }}", /a list cannot be printed/],
      ["{{ vars.constructor }}", /not defined/],
      ["{% include 'deno.json' %}", /unknown tag "include"/],
      ["{{ 'now' | date: '%s' }}", /unknown filter "date"/],
      ["{{ vars.versions | sample }}", /unknown filter "sample"/],
      [`{% for i in (1..20000) %}${"x".repeat(1000)}{% endfor %}`, /more than 16 MiB/],
      ["{% for i in (1..999999999) %}{% endfor %}", /more than 16 MiB/],
    ]
  ) assert.throws(() => renderer.template(template), message, template);
});

Deno.test("a substitution is refused wherever quoting would not protect it", () => {
  const fault = (command) =>
    inspectTemplate(command.replaceAll("@", "{{ hostname }}"), { command: true }).fault;
  for (
    const command of [
      "echo '@'",
      'echo "a @"',
      "echo `echo @`",
      "echo $((1 + @))",
      "echo \\@",
      "echo $@",
      "true # @",
      "cat <<END\n@\nEND",
      'echo "$(echo "@")"',
      "echo {% if a %}'{% else %}'{% endif %}@'",
      "# note\n{%- assign a = 1 %} echo @",
      "# note {% assign a = 1 -%}\necho @",
      "cat <<END\n  END\necho @",
      "cat <<-END\n  END\necho @",
      "cat <<END\nEND \necho @",
      'echo "${DIR:-"@"}"',
      "(( @ > 1 ))",
      "echo $'it\\'s @'",
    ]
  ) assert.match(fault(command)?.message ?? "", /\{\{ hostname \}\} stands/, command);
  for (
    const command of [
      "echo @ 'a'@\"b\" a#@",
      'test "$(cat @)" = x',
      "echo \\' @",
      "true # it's\necho @",
      "echo $((1 << 2)) @",
      "(( 1 << 2 )) && (echo @)",
      'echo "${A:-"a"} ${B}" $\'\\\'\' @',
      "# note\necho a\n{%- if a %} @{% endif %}",
      "cat <<-'END' >@\nit's\n\tEND\necho @",
      'echo "{{ hostname | unquoted }}"',
      "{% if a %}echo '1'{% endif %} @",
    ]
  ) assert.equal(fault(command), undefined, command);
});
