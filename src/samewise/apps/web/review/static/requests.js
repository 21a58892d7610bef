// Asking the server. Addresses are relative, as a token may be the first part of the path.

async function ask(route, options) {
  const response = await fetch(`api/${route}`, options).catch(() => {
    throw Object.assign(new Error("The server does not answer. Start it again; your saved verdicts are in the file."), { isOutage: true });
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  throw new Error(detail);
}

export const read = async (route, query) => (await ask(`${route}?${new URLSearchParams(query)}`)).json();
export const file = async (name) => (await ask(name)).blob();

export async function write(route, body) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await ask(route, options).catch((error) => {
    throw Object.assign(error, { message: `Not saved. ${error.message}`, isUnsaved: true });
  });
  return response.json();
}
