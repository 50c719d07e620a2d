// The examples on offer. The files are those of examples/ in the repository.
/** @import {Regression} from "./form.js" */

export const examples = [
  {
    title: "Who voted for Dole in 1996?",
    about: "944 voters. selfLR is their place from left to right. American National Election Studies.",
    request: "evidence-education.json",
    data: "anes96.csv",
  },
  {
    title: "Has a cancer spread?",
    about: "53 patients with prostate cancer. r is 1 if it had reached the lymph nodes. Brown (1980).",
    request: "risk.json",
    data: "nodal.csv",
  },
  {
    title: "Few rows, many features",
    about: "77 urine specimens. r is 1 if crystals were found. Andrews and Herzberg (1985).",
    request: "urine.json",
    data: "urine.csv",
  },
];

/**
 * @param {(typeof examples)[number]} example
 * @returns {Promise<{file: File, request: Regression}>}
 */
export async function fetchExample({ request, data }) {
  const [json, csv] = await Promise.all([request, `data/${data}`].map((path) => fetch(`/assets/examples/${path}`)));
  if (!json.ok || !csv.ok) throw new Error("The server did not send the example.");
  return { file: new File([await csv.blob()], data), request: await json.json() };
}
