// Calls to the Forage API. Nothing in this folder knows of the page, so a client app can copy it as it is.

export class ForageError extends Error {
  /** `code` is one of the API's, or "unreachable" when no answer came from Forage. */
  constructor({ code, message }, status = 0) {
    super(message);
    this.code = code;
    this.status = status;
  }

  get isPassing() {
    return this.code === "unreachable" || [429, 502, 503, 504].includes(this.status);
  }
}

/** A path whose parts are percent-encoded: path`indexes/${name}/documents/${id}`. */
export const path = (strings, ...parts) => String.raw({ raw: strings }, ...parts.map(encodeURIComponent));

/** Dispatches "refused" when its key is wrong, revoked or expired. */
export class Forage extends EventTarget {
  #url;
  #key;

  constructor(url, key) {
    super();
    this.#url = url;
    this.#key = key;
  }

  get(path) {
    return this.call("GET", path);
  }

  post(path, body, options) {
    return this.call("POST", path, body, options);
  }

  /** A Blob is sent as it is, and any other body as JSON. `options` go to fetch. */
  async call(method, path, body, options) {
    const isFile = body instanceof Blob;
    const request = new Request(new URL(path, this.#url), {
      method,
      headers: {
        Authorization: `Bearer ${this.#key}`,
        "Content-Type": isFile ? body.type : "application/json",
      },
      body: isFile ? body : JSON.stringify(body),
      ...options,
    });
    let response, answer;
    try {
      response = await fetch(request);
      answer = response.status === 204 ? null : await response.json();
    } catch {
      throw new ForageError({
        code: "unreachable",
        message: "The server could not be reached. Is it running?",
      });
    }
    if (response.status === 401) this.dispatchEvent(new Event("refused"));
    if (!response.ok) throw new ForageError(answer, response.status);
    return answer;
  }
}

/** A picture file as the `image` of a search or a document. */
export function dataUrl(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
