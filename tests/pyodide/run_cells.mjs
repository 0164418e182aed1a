// Runs the cells of a JSON list, from stdin, in Pyodide's empty folder. Writes what each one said.
import { json } from "node:stream/consumers";
import { loadPyodide } from "pyodide";

const cells = await json(process.stdin);
let said = [];
const hear = (line) => said.push(line);
const pyodide = await loadPyodide({ stdout: hear, stderr: hear });
const outputs = cells.map((cell) => {
  said = [];
  try {
    pyodide.runPython(cell);
    return { text: said.join("\n"), error: null };
  } catch (error) {
    return { text: [...said, error.message].join("\n"), error: error.type ?? "fatal" };
  }
});
console.log(JSON.stringify(outputs));
