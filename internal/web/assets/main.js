// The playground: every change to the form posts the file again.
/** @import {Problem} from "#schema" */
/** @import {Columns} from "./columns.js" */
/** @import {Regression} from "./form.js" */
import { readColumns } from "./columns.js";
import { curlLine } from "./curl.js";
import { input, part, select } from "./dom.js";
import { examples, fetchExample } from "./examples.js";
import { adaptForm, fillForm, readForm } from "./form.js";
import { showAnswer, showCommand, showMessage } from "./results.js";

const route = new URL("/v1/approximate", location.href).href;

/** @type {{file: File, columns: Columns} | undefined} */
let data;
let latest = new AbortController();

/**
 * Runs a task in place of any that is still running, so that the page never shows an answer to an older form.
 * @param {(signal: AbortSignal) => Promise<void>} task
 */
async function run(task) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  part("results").ariaBusy = "true";
  part("command").hidden = true;
  try {
    await task(signal);
  } catch (error) {
    if (!signal.aborted) showMessage(error instanceof Error ? error.message : String(error), "error");
  }
  if (!signal.aborted) part("results").ariaBusy = "false";
}

/** @param {Promise<{file: File, request?: Regression}>} source */
function load(source) {
  data = undefined;
  fillForm(new Map());
  return run(async (signal) => {
    const { file, request } = await source;
    const columns = await readColumns(file);
    signal.throwIfAborted();
    data = { file, columns };
    fillForm(columns, request);
    await fit(signal);
  });
}

function loadExample() {
  const example = examples[Number(select("example").value)];
  part("about").textContent = example.about;
  return load(fetchExample(example));
}

/** @param {File | undefined} file */
function loadFile(file) {
  if (!file) return;
  select("example").value = "";
  part("about").textContent = `${file.name} is sent to this server only, which does not keep it.`;
  return load(Promise.resolve({ file }));
}

/** @param {AbortSignal} signal */
async function fit(signal) {
  if (!data) return showMessage("Choose an example or a CSV.", "hint");
  const { file, columns } = data;
  adaptForm(columns);
  const request = readForm();
  if (!request.model.table.response) return showMessage("Choose the response, and tick the features that may explain it.", "hint");

  const json = JSON.stringify(request);
  const body = new FormData();
  body.append("request", json);
  body.append("data", file, "data.csv");
  const key = input("key").value.trim();
  const reply = await fetch(route, { method: "POST", body, signal, headers: key ? { Authorization: `Bearer ${key}` } : {} }).catch((cause) => {
    throw new Error(`The request was not sent. Is the server running? If the file has changed, choose it again. (${cause})`);
  });
  if (reply.status === 401) {
    part("key-field").hidden = false;
    input("key").focus();
  }
  showCommand(curlLine(route, json, file.name, !part("key-field").hidden), file);
  if (reply.ok) return showAnswer(await reply.json(), request.model.type === "logistic_regression");
  /** @type {Pick<Problem, "detail">} A proxy's error may not be JSON. */
  const problem = await reply.json().catch(() => ({ detail: `The server answered ${reply.status}.` }));
  throw new Error(problem.detail);
}

select("example").append(...examples.map(({ title }, i) => new Option(title, String(i), false, i === 0)));
part("form").addEventListener("change", ({ target }) => {
  if (target === select("example")) return loadExample();
  if (target !== input("file")) return run(fit);
  loadFile(input("file").files?.[0]);
  input("file").value = ""; // so that the same file can be chosen again
});
part("form").addEventListener("submit", (event) => {
  event.preventDefault();
  run(fit);
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  loadFile(event.dataTransfer?.files[0]);
});
loadExample();
