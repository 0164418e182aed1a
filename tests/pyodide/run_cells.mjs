// Runs the cells of a JSON list, from stdin, in Pyodide's empty folder. Writes what each one said.
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

let said = [];
const hear = (line) => said.push(line);
const pyodide = await loadPyodide({ stdout: hear, stderr: hear });
const outputs = JSON.parse(readFileSync(0, "utf8")).map((cell) => {
  said = [];
  try {
    pyodide.runPython(cell);
    return { text: said.join("\n"), error: null };
  } catch (error) {
    return { text: [...said, error.message].join("\n"), error: error.type ?? "fatal" };
  }
});
console.log(JSON.stringify(outputs));
