// The line under the buttons. An error stands there until the next action, or until its cause is gone.

import { $, fill } from "./dom.js";

let shown, serverFailed = false;

export function report(text, error) {
  shown = error;
  fill($("#status"), text).className = error ? "error" : "";
}

export function fail(error) {
  serverFailed ||= Boolean(error.isOutage);
  report(error.message, error);
}

export const clearError = () => shown && report("");

// Of the requests in the background, which show whether the server and its file are well.
export function pollFailed(error) {
  serverFailed = true;
  if (!shown?.isUnsaved) report(error.message, error);
}

export function pollSucceeded() {
  if (serverFailed && shown) report(shown.isUnsaved ? "The server answers again. Give your last verdict once more." : "");
  serverFailed = false;
}
