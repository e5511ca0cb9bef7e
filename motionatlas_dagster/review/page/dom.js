// Every string reaches the page through `make` or textContent, so nothing from a model or a dataset is ever markup.

export const byId = (id) => document.getElementById(id);

/** make("p.quiet", "text", child, ...). Empty children are skipped. */
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function button(name, label, onClick) {
  const element = make(name, label);
  element.type = "button";
  element.addEventListener("click", (event) => {
    event.stopPropagation();
    // The second click of a double click would land on the next item, unseen.
    if (event.detail < 2) onClick();
  });
  return element;
}

export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

export function address(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== "");
  return `api/${path}?${new URLSearchParams(given)}`;
}

export async function request(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("No answer from `motionatlas review`. Is it still running?");
  });
  if (response.ok) return response.json();
  const body = await response.json().catch(() => ({ error: `The server failed (${response.status}).` }));
  throw Object.assign(new Error(body.error), { status: response.status });
}
