// Shows an answer or a message, and the curl line.
/** @import {Answer} from "#schema" */
import { find, html, input, part } from "./dom.js";
import { format } from "./format.js";
import { forest } from "./plot.js";

/**
 * @param {Answer} answer
 * @param {boolean} logistic
 */
export function showAnswer(answer, logistic) {
  const { tv_bound: bound, method } = answer.certificate;
  part("bound").textContent = format(bound, 2, "ceil");
  part("sentence").textContent =
    bound < 1
      ? `Every probability under this Gaussian is within ${format(100 * bound, 2, "ceil")} percentage points of the true posterior’s.`
      : "Nothing could be proved about how close this Gaussian is to the true posterior.";
  const dropped = answer.rows_dropped ? [count(answer.rows_dropped, "row") + " left out"] : [];
  part("facts").textContent = [count(answer.n, "observation"), ...dropped, count(answer.dimension, "parameter"), `method: ${method}`].join(" · ");
  part("warnings").replaceChildren(...answer.warnings.map(({ detail }) => html("li", {}, html("b", {}, "Warning: "), detail)));

  // The intercept is in other units than the slopes, so it gets its own axis.
  const [intercept, ...slopes] = answer.parameters;
  const unit = logistic ? "log odds" : "log rate";
  const standardise = input("standardise");
  const sds = slopes.map(({ sd }) => sd);
  standardise.checked = Math.max(...sds) > 30 * Math.min(...sds); // or the narrowest interval would be a dot
  const draw = () =>
    part("plot").replaceChildren(...forest(slopes, `${unit} ratio`, standardise.checked), ...forest([intercept], unit, standardise.checked));
  standardise.onchange = draw;
  draw();
  reveal(true);
}

/**
 * @param {string} text
 * @param {"hint" | "error"} kind
 */
export function showMessage(text, kind) {
  Object.assign(part("message"), { textContent: text, className: kind });
  reveal(false);
}

/**
 * @param {string} line
 * @param {File} file
 */
export function showCommand(line, file) {
  const link = find("download", HTMLAnchorElement);
  URL.revokeObjectURL(link.href);
  Object.assign(link, { href: URL.createObjectURL(file), download: file.name, textContent: file.name });
  part("curl").textContent = line;
  part("command").hidden = false;
}

/** @param {boolean} answered */
function reveal(answered) {
  part("message").hidden = answered;
  part("certificate").hidden = part("estimates").hidden = !answered;
}

/** @type {(n: number, noun: string) => string} */
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
