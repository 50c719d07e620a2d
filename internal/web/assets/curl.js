// The curl line for a request. Names pass through two readers, the shell and curl, and must stay text in both.

/**
 * @param {string} url
 * @param {string} request JSON. --form-string, unlike -F, reads no file names or options in it.
 * @param {string} fileName
 * @param {boolean} needsKey The key itself is never shown.
 */
export function curlLine(url, request, fileName, needsKey) {
  const path = /^\w[\w.-]*$/.test(fileName) ? fileName : `"./${fileName.replace(/["\\]/g, "\\$&")}"`;
  return [
    `curl ${shellWord(url)}`,
    ...(needsKey ? ['-H "Authorization: Bearer $LAPLACED_KEY"'] : []),
    `--form-string ${shellWord(`request=${request}`)}`,
    `-F ${shellWord(`data=@${path}`)}`,
  ].join(" \\\n  ");
}

/** @param {string} text */
const shellWord = (text) => (/^[\w@=:./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
