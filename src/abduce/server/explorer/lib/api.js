// Calls to the server. Every failure becomes an ApiError whose message can be shown.

export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }

  get canRetry() {
    return [0, 409, 429].includes(this.status) || this.status >= 500;
  }
}

const CONNECTION_MESSAGE = "The server cannot be reached. Check that it is running.";

export const saveToken = (token) => sessionStorage.setItem("token", token);

/** Return the response's JSON, or a Blob if `asBlob`. `body` is a Blob or JSON data. */
export async function callRoute(route, { method, query, body, signal, asBlob } = {}) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const options = {
    method: method ?? (body ? "POST" : "GET"),
    headers,
    signal,
    body: isFile ? body : JSON.stringify(body),
  };
  let response;
  try {
    response = await fetch(`v1/${route}${query ? `?${new URLSearchParams(query)}` : ""}`, options);
    if (response.ok) return await (asBlob ? response.blob() : response.json());
  } catch {
    throw new ApiError(CONNECTION_MESSAGE);
  }
  if (response.status === 401) {
    dispatchEvent(new Event("unauthorized"));
    throw new ApiError("The token is missing or wrong.", 401);
  }
  // A proxy's error page is not JSON.
  const message = (await response.json().catch(() => null))?.error;
  const fallback = `The server could not answer (status ${response.status}).`;
  throw new ApiError(typeof message === "string" ? message : fallback, response.status);
}

/** Return the function that `useRequest` needs to post its input to `route`. */
export const postTo = (route) => (body, signal) => callRoute(route, { body, signal });
