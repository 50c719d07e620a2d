// Finds a CSV's column names, only to offer them. The server parses the file, and finds the header from the names chosen.

/** @typedef {Map<string, string[]>} Columns Each name, with its first values. */

const headBytes = 1 << 20;
const headRows = 300;

/**
 * @param {Blob} file
 * @returns {Promise<Columns>}
 */
export async function readColumns(file) {
  const text = await readText(file.slice(0, headBytes));
  // The separator that gives the most rows of one width wins. Commas come last, as they may be decimal marks.
  const rows = ["\t", ";", "|", ","].map((separator) => commonestWidth(split(text, separator))).reduce(longer);
  // A title fills fewer cells than a typical row. A header does not, though it may leave a first column unnamed.
  const typical = rows.map(filled).sort((a, b) => a - b)[rows.length >> 1];
  const header = rows.findIndex((row) => filled(row) + Number(row[0] === "") >= typical);
  if (header < 0) throw new Error("This file does not look like a CSV: it needs a header and two or more columns.");
  const columns = new Map(rows[header].map((name, j) => [name, rows.slice(header + 1).map((row) => row[j])]));
  columns.delete("");
  return columns;
}

/**
 * FileReader, unlike Blob.text, follows a byte-order mark.
 * @param {Blob} blob
 * @returns {Promise<string>}
 */
function readText(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsText(blob);
  });
}

/**
 * @param {string} text
 * @param {string} separator
 * @returns {string[][]} The first rows that are not empty.
 */
function split(text, separator) {
  const cell = new RegExp(`(?: *"((?:[^"]|"")*)" *|([^${separator}\r\n]*))([${separator}\r\n]|$)`, "g");
  /** @type {string[][]} */
  const rows = [];
  /** @type {string[]} */
  let row = [];
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    row.push((bare ?? quoted.replaceAll('""', '"')).trim());
    if (end === separator) continue;
    if (filled(row) > 0 && rows.push(row) === headRows) break;
    row = [];
  }
  return rows;
}

/** @param {string[][]} rows */
const commonestWidth = (rows) => [...Map.groupBy(rows.filter((row) => row.length > 1), (row) => row.length).values()].reduce(longer, []);

/** @type {(a: string[][], b: string[][]) => string[][]} */
const longer = (a, b) => (b.length > a.length ? b : a);

/** @param {string[]} row */
const filled = (row) => row.filter(Boolean).length;
