/** Names one control of one framework. */
export interface ControlName {
  framework: string;
  control_id: string;
}

/** What two spellings of a control's id have in common: `AC-02(1)` and `ac-2.1` give the same. */
export function controlKey(id: string): string {
  return id.toLowerCase().replace(/\s+/g, "")
    .replace(/^([a-z]+-\d+)\((\d+)\)$/, "$1.$2")
    .replace(/(?<!\d)0+(?=\d)/g, "");
}
