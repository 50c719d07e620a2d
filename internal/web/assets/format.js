/**
 * A bound is shown rounded outwards, so that it still holds.
 * @param {number} value
 * @param {number} digits Significant ones, at most.
 * @param {"floor" | "ceil" | "halfExpand"} roundingMode
 */
export function format(value, digits, roundingMode = "halfExpand") {
  const size = Math.abs(value);
  const notation = size > 0 && (size < 1e-4 || size >= 1e7) ? "scientific" : "standard";
  return value.toLocaleString("en", { maximumSignificantDigits: digits, roundingMode, notation }).replaceAll("-", "−").replace("E", "e");
}
