export {
  askLine,
  askSecret,
  confirm,
  interactive,
  misuse,
  newSecret,
  readStdin,
} from "../lib/prompts.ts";
