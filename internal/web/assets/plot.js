// The forest plot. Marks are placed in percent of their row, so it fits any width.
/** @import {Interval, Parameter} from "#schema" */
import { html, svg } from "./dom.js";
import { format } from "./format.js";

/**
 * @param {Parameter[]} parameters Drawn on one axis.
 * @param {string} unit The axis's name.
 * @param {boolean} standardise Whether to divide each row by its standard deviation.
 * @returns {Element[]}
 */
export function forest(parameters, unit, standardise) {
  if (parameters.length === 0) return [];
  /** @param {Parameter} p */
  const divisor = (p) => (standardise ? p.sd : 1);
  const { ticks, place } = axis(parameters.flatMap((p) => [...p.interval, ...certified(p)].map((end) => (end ?? 0) / divisor(p))));
  const grid = () => ticks.map((tick) => svg("line", { class: tick === 0 ? "zero" : "grid", x1: place(tick), x2: place(tick), y2: "100%" }));
  const labels = ticks.map((tick) => svg("text", { x: place(tick), y: "16" }, format(tick, 3)));
  return [
    ...parameters.map((p) => row(p, grid(), (value) => place(value / divisor(p)))),
    html("div", { class: "axis" }, html("p", { class: "note" }, standardise ? "standard deviations" : unit), svg("svg", {}, ...labels)),
  ];
}

/**
 * An axis that spans the values and 0, with ticks at multiples of 1, 2 or 5 times a power of ten.
 * @param {number[]} values
 */
function axis(values) {
  const least = Math.min(0, ...values);
  const most = Math.max(0, ...values);
  const margin = (most - least) / 15;
  const [low, high] = [least - margin, most + margin];
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * ([1, 2, 5].find((multiple) => 6 * multiple * power >= high - low) ?? 10);
  const ticks = [];
  for (let k = Math.floor(low / step) + 1; k * step <= high; k++) ticks.push(k * step);
  return { ticks, place: (/** @type {number} */ value) => `${(100 * (value - low)) / (high - low)}%` };
}

/** @type {(p: Parameter) => Interval} */
const certified = (p) => p.certified_interval ?? [null, null];

/**
 * @param {Parameter} p
 * @param {Element[]} grid
 * @param {(value: number) => string} place
 */
function row(p, grid, place) {
  const x = place(p.mean);
  /** @type {(interval: Interval, kind: string, y: string) => Element[]} An unproved end runs dotted to the edge. */
  const bar = (interval, kind, y) =>
    interval.map((end, side) =>
      svg("line", { class: end === null ? `${kind} unproved` : kind, x1: x, x2: end === null ? `${100 * side}%` : place(end), y1: y, y2: y }),
    );
  const [lower, upper] = certified(p);
  const ends = [
    html("p", { class: "gaussian", title: "Gaussian interval" }, p.interval.map((end) => endText(end, p.sd)).join(" to ")),
    html("p", { class: "certified", title: "Certified interval" }, `${endText(lower, p.sd, "floor")} to ${endText(upper, p.sd, "ceil")}`),
  ];
  const scales = (p.transformed ?? []).flatMap(({ scale, estimate }) =>
    estimate === null ? [] : html("p", { class: "note" }, `${scale.replace("_", " ")} ${format(estimate, 3)}`),
  );
  const marks = [...bar(p.interval, "gaussian", "34%"), ...bar(certified(p), "certified", "66%"), svg("circle", { cx: x, cy: "34%", r: "5" })];
  return html(
    "div",
    { class: "row" },
    html("div", {}, html("p", { class: "name" }, p.name), ...scales),
    svg("svg", { "aria-hidden": "true" }, ...grid, ...marks),
    html("div", { class: "ends" }, ...ends),
  );
}

/**
 * An end, down to the second digit of the standard deviation.
 * @param {number | null} end
 * @param {number} sd
 * @param {"floor" | "ceil"} [rounding]
 */
function endText(end, sd, rounding) {
  if (end === null) return "unproved";
  const digits = Math.floor(Math.log10(Math.abs(end))) - Math.floor(Math.log10(sd)) + 2;
  return format(end, Math.min(Math.max(digits, 2), 17), rounding);
}
