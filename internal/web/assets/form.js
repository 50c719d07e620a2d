// Fills the form from a file's columns, and reads it as a request.
/** @import {Prior, Request, Table} from "#schema" */
/** @import {Columns} from "./columns.js" */
import { html, input, part, select } from "./dom.js";

/** @typedef {Request & {model: {type: "logistic_regression" | "poisson_regression", table: Table}}} Regression */

/**
 * @param {Columns} columns
 * @param {Regression} [request] What to choose at first.
 */
export function fillForm(columns, request) {
  const names = [...columns.keys()];
  /** @param {string} none */
  const options = (none) => [new Option(none, ""), ...names.map((name) => new Option(name, name))];
  select("response").replaceChildren(...options("Choose…"));
  select("size").replaceChildren(...options("None"));
  part("features").replaceChildren(
    ...names.map((name) => html("div", { class: "feature" }, checkbox("use", name, name), checkbox("category", name, "as categories"))),
  );
  input("positive").value = "";
  input("drop-missing").checked = false;
  select("prior").value = request?.prior?.type ?? "weakly_informative";
  if (!request) return;
  select("model").value = request.model.type;
  select("response").value = request.model.table.response;
  for (const box of boxes(".use")) box.checked = request.model.table.features.includes(box.value);
}

/**
 * Shows only the fields that apply.
 * @param {Columns} columns
 */
export function adaptForm(columns) {
  const response = select("response").value;
  for (const box of boxes(".use")) box.disabled = [response, select("size").value].includes(box.value);
  part("outcomes").replaceChildren(...[...new Set(columns.get(response))].map((value) => new Option(value, value)));
  part("positive-field").hidden = !isLogistic() || select("size").value !== "";
  part("size-name").textContent = isLogistic() ? "Trials column" : "Exposure column";
  part("scale-field").hidden = !["gaussian", "student_t"].includes(select("prior").value);
}

/** @returns {Regression} */
export function readForm() {
  const features = boxes(".use:checked:enabled").map((box) => box.value);
  const categorical = boxes(".feature:has(.use:checked:enabled) .category:checked").map((box) => box.value);
  /** @type {Table} */
  const table = { response: select("response").value, features };
  if (categorical.length > 0) table.categorical = categorical;
  if (select("size").value) table[isLogistic() ? "trials" : "exposure"] = select("size").value;
  if (input("positive").value && !part("positive-field").hidden) table.positive = input("positive").value;
  if (input("drop-missing").checked) table.on_missing = "drop";
  return {
    model: { type: isLogistic() ? "logistic_regression" : "poisson_regression", table },
    prior: readPrior(),
    include: { certified_intervals: true },
  };
}

/** @returns {Prior} */
function readPrior() {
  const type = select("prior").value;
  const scale = Number(input("scale").value);
  if (type === "gaussian") return { type, sd: scale };
  if (type === "student_t") return { type, df: 4, scale };
  return type === "flat" ? { type } : { type: "weakly_informative" };
}

const isLogistic = () => select("model").value === "logistic_regression";

/** @param {string} selector */
const boxes = (selector) => [...part("features").querySelectorAll(selector)].filter((box) => box instanceof HTMLInputElement);

/** @type {(kind: string, value: string, label: string) => Element} */
const checkbox = (kind, value, label) => html("label", { class: "check" }, html("input", { type: "checkbox", class: kind, value }), label);
