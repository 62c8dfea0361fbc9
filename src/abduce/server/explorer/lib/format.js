// Numbers and names as text.

export const formatNumber = (number) => number.toLocaleString("en");

export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${formatNumber(count)} ${count === 1 ? singular : plural}`;

export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function formatBytes(bytes) {
  const exponent = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return `${formatNumber(Number((bytes / 1024 ** exponent).toFixed(1)))} ${["B", "KiB", "MiB", "GiB"][exponent]}`;
}

export function truncateText(text, maxLength) {
  return text.length > maxLength ? `${[...text.slice(0, 2 * maxLength)].slice(0, maxLength - 1).join("")}…` : text;
}

/** A long name of a relation is usually a path, whose end is the specific part. */
export function truncateStart(text, maxLength) {
  return text.length > maxLength ? `…${[...text.slice(-2 * maxLength)].slice(1 - maxLength).join("")}` : text;
}

export const splitLines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** Return the label of `name` in `labels`, an object of the server's JSON that may lack it. */
export const getLabel = (labels, name) => (labels && Object.hasOwn(labels, name) ? labels[name] : name);
