import { writeFileSync } from "node:fs";
import { FOLDER } from "./files.js";
import { generated } from "./generated.js";

for (const [name, text] of generated) {
  writeFileSync(new URL(name, FOLDER), text);
}
