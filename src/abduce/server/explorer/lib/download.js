// Saving a result as a file.

const URL_LIFETIME_MILLISECONDS = 60_000;

/** `content` is a string or a Blob. */
export function downloadFile(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MILLISECONDS);
}

export const downloadJson = (name, value) => downloadFile(name, `${JSON.stringify(value, null, 2)}\n`);

export const removeSuffix = (fileName) => fileName.replace(/(?<=.)\.\w+(\.(gz|xz|bz2|zst))?$/, "");
