// Values that outlast a reload. One that the browser cannot store is kept until the page closes.

const unstoredValues = new Map();

export function loadValue(key) {
  if (unstoredValues.has(key)) return unstoredValues.get(key);
  try {
    return JSON.parse(localStorage.getItem(`abduce:${key}`));
  } catch {
    return null;
  }
}

export function saveValue(key, value) {
  try {
    localStorage.removeItem(`abduce:${key}`);
    if (value !== null) localStorage.setItem(`abduce:${key}`, JSON.stringify(value));
    unstoredValues.delete(key);
  } catch {
    if (!unstoredValues.has(key)) dispatchEvent(new Event("storagefull"));
    unstoredValues.set(key, value);
  }
}
