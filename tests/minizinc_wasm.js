// Run MiniZinc from its makers' npm package, which holds it as WebAssembly.
//
//   node minizinc_wasm.js PACKAGE_FOLDER RUNS.json
//
// RUNS.json holds a list of {args, files}. The output is a list of {code, stdout, stderr}.
// The package's own entry point for Node wants a native program, so this drives the worker
// that it ships for browsers.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const dist = path.resolve(process.argv[2], "dist");
const runs = JSON.parse(fs.readFileSync(process.argv[3], "utf8"));
const results = [];
let send;

globalThis.require = require;
globalThis.__dirname = dist;
globalThis.addEventListener = (_, listener) => {
  send = (data) => setImmediate(listener, { data });
};
globalThis.postMessage = ({ type, code, stdout = "", stderr = "", message = "" }) => {
  if (type === "exit") results.push({ code, stdout, stderr: stderr + message });
  else if (results.length < runs.length) send(runs[results.length]);
  else process.stdout.write(JSON.stringify(results), () => process.exit(0));
};

vm.runInThisContext(fs.readFileSync(path.join(dist, "minizinc-worker.js"), "utf8"));
send({ wasmURL: path.join(dist, "minizinc.wasm"), dataURL: path.join(dist, "minizinc.data") });
